package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageResult;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a run's stages came out. */
record RunOutcome(RunStatus status, String cause, @Nullable Throwable failure) {
  static final RunOutcome SUCCEEDED = new RunOutcome(RunStatus.SUCCEEDED, "", null);
  static final RunOutcome CANCELLED =
      new RunOutcome(RunStatus.CANCELLED, "cancelled on request", null);

  static RunOutcome failed(String cause, @Nullable Throwable failure) {
    return new RunOutcome(RunStatus.FAILED, cause, failure);
  }

  /** The outcome that a stage's end forces on its run, or empty if the run goes on. */
  static Optional<RunOutcome> after(StageResult stage, @Nullable Throwable failure) {
    String cause = stage.name() + ": " + stage.reason();
    return switch (stage.outcome()) {
      case SUCCEEDED, REUSED, SKIPPED -> Optional.empty();
      case REJECTED -> Optional.of(new RunOutcome(RunStatus.REJECTED, cause, null));
      case FAILED -> Optional.of(failed(cause, failure));
      case CANCELLED -> Optional.of(new RunOutcome(RunStatus.CANCELLED, cause, null));
    };
  }
}
