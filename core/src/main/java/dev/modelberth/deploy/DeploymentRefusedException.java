package dev.modelberth.deploy;

import org.jspecify.annotations.Nullable;

/** A deployment could never work as it was asked for. The message says what to change. */
public final class DeploymentRefusedException extends IllegalArgumentException {
  /** Creates the exception. */
  public DeploymentRefusedException(String message) {
    super(message);
  }

  /** Creates the exception with the failure behind it. */
  public DeploymentRefusedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
