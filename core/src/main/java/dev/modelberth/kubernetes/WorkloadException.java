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

  WorkloadException(String subject, Trouble trouble, List<String> logTail) {
    super(describe(subject, trouble, logTail));
    this.reason = trouble.reason();
    this.summary = describe(subject, trouble, List.of());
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

  private static String describe(String subject, Trouble trouble, List<String> logTail) {
    String message = subject + " failed: " + trouble.message().strip().replaceFirst("\\.?$", ".");
    return logTail.isEmpty()
        ? message
        : message + "\nLast log lines:\n  " + String.join("\n  ", logTail);
  }
}
