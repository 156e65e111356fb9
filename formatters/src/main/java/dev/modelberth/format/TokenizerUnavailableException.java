package dev.modelberth.format;

/** DJL's tokenizers are not on the class path, or their native library can't be loaded. */
public final class TokenizerUnavailableException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  TokenizerUnavailableException(String message, Throwable cause) {
    super(message, cause);
  }
}
