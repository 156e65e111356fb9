package dev.modelberth.format;

/** A model has no tokenizer files that can be read. */
public final class InvalidTokenizerException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  InvalidTokenizerException(String message) {
    super(message);
  }

  InvalidTokenizerException(String message, Throwable cause) {
    super(message, cause);
  }
}
