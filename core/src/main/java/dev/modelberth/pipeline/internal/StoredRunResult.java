package dev.modelberth.pipeline.internal;

import static java.util.Objects.requireNonNull;

import dev.modelberth.pipeline.RunResult;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.StageResult;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An ended run, as the journal has it. */
public record StoredRunResult(
    String runId,
    String name,
    RunStatus status,
    String cause,
    Optional<Throwable> failure,
    List<StageResult> stages,
    Map<String, StoredValue> values)
    implements RunResult {

  public static RunResult load(Journal journal, RunState run, Optional<Throwable> failure) {
    return new StoredRunResult(
        run.id(),
        run.followUp().isEmpty() ? run.pipeline() : run.followUp(),
        requireNonNull(run.status()),
        run.cause(),
        failure,
        journal.stages(run.id()),
        journal.values(run.id()));
  }

  @Override
  public String submissionId() {
    return RunIds.submissionOf(runId);
  }

  @Override
  public <T> Optional<T> find(StageKey<T> key) {
    return Optional.ofNullable(values.get(key.name())).map(value -> value.as(key));
  }

  @Override
  public String toString() {
    String outcome =
        switch (status) {
          case SUCCEEDED -> " succeeded";
          case REJECTED -> " was rejected";
          case FAILED -> " failed";
          case CANCELLED -> " was cancelled";
        };
    return "run " + runId + outcome + (cause.isEmpty() ? "." : ": " + cause);
  }
}
