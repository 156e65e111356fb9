package dev.modelberth.source.internal.files;

import dev.modelberth.source.ModelReadException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;

/** Says why a model's file could not be read. */
public final class ReadFailures {
  private ReadFailures() {}

  public static ModelReadException reading(String repository, String name, IOException cause) {
    return new ModelReadException(
        "Could not read %s from %s: %s.".formatted(name, repository, reason(cause)), cause);
  }

  public static ModelReadException changed(String repository, String name) {
    return new ModelReadException(
        "%s in %s changed while it was being read. Try again when nothing is writing to it."
            .formatted(name, repository));
  }

  public static String reason(IOException cause) {
    if (cause instanceof AccessDeniedException) {
      return "permission denied";
    }
    return cause.getMessage() == null ? cause.getClass().getSimpleName() : cause.getMessage();
  }
}
