package dev.modelberth.record;

import org.jspecify.annotations.Nullable;

/** Text can't be read as a record. The message names the line and the field. */
public final class RecordFormatException extends IllegalArgumentException {
  RecordFormatException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
