package dev.modelberth.source;

/**
 * An access token, and where it was read.
 *
 * @param origin completes "the token from", such as {@code HF_TOKEN}
 */
record HubToken(String secret, String origin) {
  HubToken {
    secret = secret.strip();
    if (!secret.matches("\\p{Graph}+")) {
      throw new IllegalArgumentException(
          "A Hub token is one word of printable ASCII, and the one from " + origin + " is not.");
    }
  }

  @Override
  public String toString() {
    return "the token from " + origin;
  }
}
