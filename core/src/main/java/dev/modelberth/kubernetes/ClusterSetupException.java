package dev.modelberth.kubernetes;

import org.jspecify.annotations.Nullable;

/**
 * The cluster refuses a request, and will until somebody changes something: the credentials, a
 * permission, the namespace, a missing CRD, a name or a manifest. The message says which.
 */
public final class ClusterSetupException extends IllegalArgumentException {
  public ClusterSetupException(String message) {
    super(message);
  }

  public ClusterSetupException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
