package dev.modelberth.format;

/** Who speaks in a {@link Turn}. */
public enum Role {
  /** The character that the model plays. */
  BOT,
  /** Anyone else. */
  USER
}
