package dev.modelberth.pipeline;

import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;

/** What an ended run left. Immutable. Hosts don't implement this interface. */
public interface RunResult {
  String runId();

  String submissionId();

  /** The name of the pipeline, or of the follow-up. */
  String name();

  RunStatus status();

  /** Why the run did not succeed, or else an empty string. A failed clean-up never replaces it. */
  String cause();

  /** The exception behind a failure, if it was thrown in this process. */
  Optional<Throwable> failure();

  /** The stages that ended, in order. */
  List<StageResult> stages();

  /** Returns a stage's result, if it has one. A stage that rejected the run does. */
  <T> Optional<T> find(StageKey<T> key);

  /**
   * Returns a stage's result.
   *
   * @throws NoSuchElementException if there is none; its message gives the run's cause
   */
  default <T> T get(StageKey<T> key) {
    return find(key)
        .orElseThrow(() -> new NoSuchElementException("No " + key + ", because " + this));
  }

  default boolean succeeded() {
    return status() == RunStatus.SUCCEEDED;
  }
}
