package dev.modelberth.registry;

import org.jspecify.annotations.Nullable;

/**
 * The database could not be reached, read or written, is damaged, or was written by a newer
 * release. The message names it. A write that ends in this exception may or may not have taken
 * effect.
 */
public final class DatabaseException extends RuntimeException {
  public DatabaseException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
