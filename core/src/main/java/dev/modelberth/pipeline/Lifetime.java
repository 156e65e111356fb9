package dev.modelberth.pipeline;

/**
 * How long a {@link Resource} stays. In a run that does not succeed, every one ends with the run.
 */
public enum Lifetime {
  /** Until the stage's result is recorded. */
  STAGE,
  /** Until the run ends. */
  RUN,
  /** Until the submission is torn down. */
  DEPLOYMENT
}
