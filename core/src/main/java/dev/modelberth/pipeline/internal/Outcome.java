package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageResult;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a run's stages came out. */
record Outcome(RunStatus status, String cause, @Nullable Throwable failure) {
  static final Outcome SUCCEEDED = new Outcome(RunStatus.SUCCEEDED, "", null);
  static final Outcome CANCELLED = new Outcome(RunStatus.CANCELLED, "cancelled on request", null);

  static Outcome failed(String cause, @Nullable Throwable failure) {
    return new Outcome(RunStatus.FAILED, cause, failure);
  }

  /** The outcome that a stage's end forces on its run, or empty if the run goes on. */
  static Optional<Outcome> after(StageResult stage, @Nullable Throwable failure) {
    String cause = stage.name() + ": " + stage.reason();
    return switch (stage.outcome()) {
      case SUCCEEDED, REUSED, SKIPPED -> Optional.empty();
      case REJECTED -> Optional.of(new Outcome(RunStatus.REJECTED, cause, null));
      case FAILED -> Optional.of(failed(cause, failure));
      case CANCELLED -> Optional.of(new Outcome(RunStatus.CANCELLED, cause, null));
    };
  }
}
