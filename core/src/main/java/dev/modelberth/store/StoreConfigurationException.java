package dev.modelberth.store;

import org.jspecify.annotations.Nullable;

/** A store can't be used as it was set up: a wrong path, bucket, region or credential. */
public final class StoreConfigurationException extends IllegalArgumentException {
  /** Creates the exception. */
  public StoreConfigurationException(String message) {
    super(message);
  }

  /** Creates the exception with the failure behind it. */
  public StoreConfigurationException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
