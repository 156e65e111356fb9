package dev.modelberth.source;

/** A model's files are missing, cut, corrupt or of a kind that is not supported. */
public final class InvalidModelException extends IllegalArgumentException {
  public InvalidModelException(String message) {
    super(message);
  }

  public InvalidModelException(String message, Throwable cause) {
    super(message, cause);
  }
}
