package dev.modelberth.store;

import org.jspecify.annotations.Nullable;

/** A store could not be read or written, or what it holds is damaged. */
public class StoreException extends RuntimeException {
  /** Creates the exception. */
  public StoreException(String message) {
    super(message);
  }

  /** Creates the exception with the failure behind it. */
  public StoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
