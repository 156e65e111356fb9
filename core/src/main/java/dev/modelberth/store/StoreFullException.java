package dev.modelberth.store;

import org.jspecify.annotations.Nullable;

/** The disk or bucket has no room left. The upload that meets this removes its own files. */
public final class StoreFullException extends StoreException {
  /** Creates the exception. */
  public StoreFullException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
