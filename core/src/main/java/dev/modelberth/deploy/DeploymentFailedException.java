package dev.modelberth.deploy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A deployment did not come up, or could not be stopped. The message ends with the log's tail. */
public final class DeploymentFailedException extends RuntimeException {
  private final List<String> logTail;

  /** Creates the exception. */
  public DeploymentFailedException(String reason) {
    this(reason, List.of(), null);
  }

  /** Creates the exception with the failure behind it. */
  public DeploymentFailedException(String reason, @Nullable Throwable cause) {
    this(reason, List.of(), cause);
  }

  /** Creates the exception with the last lines that the server printed. */
  public DeploymentFailedException(String reason, List<String> logTail, @Nullable Throwable cause) {
    super(
        logTail.isEmpty() ? reason : reason + " Its last lines:\n  " + String.join("\n  ", logTail),
        cause);
    this.logTail = List.copyOf(logTail);
  }

  /** The last lines that the server printed, if any. */
  public List<String> logTail() {
    return logTail;
  }
}
