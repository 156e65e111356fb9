package dev.modelberth.source;

/** A model's bytes could not be read, even after retries, or arrived damaged. */
public final class ModelReadException extends RuntimeException {
  public ModelReadException(String message) {
    super(message);
  }

  public ModelReadException(String message, Throwable cause) {
    super(message, cause);
  }
}
