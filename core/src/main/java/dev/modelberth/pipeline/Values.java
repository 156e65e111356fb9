package dev.modelberth.pipeline;

import java.util.Optional;

/** The values that a stage can read: the run's inputs, published facts and earlier results. */
public interface Values {
  /** The id of the submission that the run is for. In a plan alone, one that it might get. */
  String submissionId();

  /** Whose run it is. */
  Installation installation();

  /**
   * Returns a value that must be there. If the stage that produces it was skipped, the calling
   * stage is skipped too.
   *
   * @throws IllegalStateException if the key is a result that the stage does not list in {@link
   *     Stage#needs}, or has no value yet
   */
  <T> T get(StageKey<T> key);

  /** Returns a value that may be absent. The stage need not list its key. */
  <T> Optional<T> find(StageKey<T> key);
}
