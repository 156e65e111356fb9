package dev.modelberth.format;

import static java.util.Objects.requireNonNull;

/** One message of a conversation. The message is plain text, whatever it holds. */
public record Turn(Role role, String message) {
  public Turn {
    requireNonNull(role, "role");
    requireNonNull(message, "message");
  }

  public static Turn bot(String message) {
    return new Turn(Role.BOT, message);
  }

  public static Turn user(String message) {
    return new Turn(Role.USER, message);
  }
}
