package dev.modelberth.source;

import java.io.IOException;
import java.nio.file.AccessDeniedException;

/** A model's bytes could not be read, even after retries, or arrived damaged. */
public final class ModelReadException extends RuntimeException {
  public ModelReadException(String message) {
    super(message);
  }

  public ModelReadException(String message, Throwable cause) {
    super(message, cause);
  }

  static ModelReadException reading(ModelSnapshot snapshot, String name, IOException cause) {
    return new ModelReadException(
        "Could not read %s from %s: %s.".formatted(name, snapshot.repository(), reason(cause)),
        cause);
  }

  static ModelReadException changed(ModelSnapshot snapshot, String name) {
    return new ModelReadException(
        "%s in %s changed while it was being read. Try again when nothing is writing to it."
            .formatted(name, snapshot.repository()));
  }

  static String reason(IOException cause) {
    if (cause instanceof AccessDeniedException) {
      return "permission denied";
    }
    return cause.getMessage() == null ? cause.getClass().getSimpleName() : cause.getMessage();
  }
}
