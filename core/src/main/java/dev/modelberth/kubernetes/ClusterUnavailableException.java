package dev.modelberth.kubernetes;

import org.jspecify.annotations.Nullable;

/**
 * The cluster did not answer, or did not finish removing something, in the time allowed. The
 * request may have taken effect, and repeating it is safe.
 */
public final class ClusterUnavailableException extends RuntimeException {
  public ClusterUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
