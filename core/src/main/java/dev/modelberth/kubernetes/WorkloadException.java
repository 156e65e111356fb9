package dev.modelberth.kubernetes;

import java.util.List;

/** The pods of a Job or a deployment failed. The message ends with their last log lines. */
public final class WorkloadException extends RuntimeException {
  /** Why they failed. */
  public enum Reason {
    /** The image could not be pulled. */
    IMAGE_PULL,
    /** A container outgrew its memory limit. */
    OUT_OF_MEMORY,
    /** No node had room before the queue deadline. */
    UNSCHEDULABLE,
    /** The namespace's quota had no room before the queue deadline. */
    QUOTA,
    /** The work outlasted its deadline. */
    DEADLINE,
    /** A pod can't be made as described: a Secret, ServiceAccount or runtime is missing, say. */
    MISCONFIGURED,
    /** A container exited with an error. */
    CRASHED,
    /** Its pods are ready, but the model gives no answer at the service's address. */
    NO_ANSWER,
    /** Somebody else deleted, stopped or changed it. */
    REMOVED
  }

  private final Reason reason;
  private final String summary;
  private final List<String> logTail;

  /**
   * Reports a failure.
   *
   * @param summary what failed and why, in whole sentences
   * @param logTail the last lines logged, oldest first
   */
  public WorkloadException(Reason reason, String summary, List<String> logTail) {
    super(
        logTail.isEmpty()
            ? summary
            : summary + "\nLast log lines:\n  " + String.join("\n  ", logTail));
    this.reason = reason;
    this.summary = summary;
    this.logTail = List.copyOf(logTail);
  }

  public Reason reason() {
    return reason;
  }

  /** The last lines logged, oldest first. Empty if no container started. */
  public List<String> logTail() {
    return logTail;
  }

  /** The message without the log. */
  String summary() {
    return summary;
  }
}
