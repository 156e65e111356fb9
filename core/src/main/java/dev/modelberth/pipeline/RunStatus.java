package dev.modelberth.pipeline;

/** How a run ended. */
public enum RunStatus {
  SUCCEEDED,
  /** A gate or a check did not pass. */
  REJECTED,
  /** A stage refused, threw or timed out. */
  FAILED,
  CANCELLED
}
