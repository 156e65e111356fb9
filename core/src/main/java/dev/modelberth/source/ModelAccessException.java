package dev.modelberth.source;

/** The repository is gated, or the token was refused. Trying again won't help. */
public final class ModelAccessException extends IllegalArgumentException {
  public ModelAccessException(String message) {
    super(message);
  }
}
