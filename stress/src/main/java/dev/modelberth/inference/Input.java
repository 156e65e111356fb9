package dev.modelberth.inference;

import java.util.List;

/** What a model is asked to continue. Immutable. */
public sealed interface Input {
  /** Text for the completions route. The server tokenizes it, and may add a BOS. */
  static Input text(String text) {
    return new Text(text);
  }

  /** Token ids for the completions route. They reach the model exactly as they are. */
  static Input tokens(int[] ids) {
    return new Tokens(ids);
  }

  /** Messages for the chat completions route, which the server's own template formats. */
  static Input messages(List<Message> messages) {
    return new Messages(messages);
  }

  /** See {@link Input#text}. */
  record Text(String text) implements Input {}

  /** See {@link Input#tokens}. */
  final class Tokens implements Input {
    private final int[] ids;

    private Tokens(int[] ids) {
      if (ids.length == 0) {
        throw new IllegalArgumentException("A prompt needs at least one token.");
      }
      this.ids = ids.clone();
    }

    public int[] ids() {
      return ids.clone();
    }
  }

  /** See {@link Input#messages}. */
  record Messages(List<Message> messages) implements Input {
    public Messages {
      messages = List.copyOf(messages);
    }
  }

  /** One message of a chat, whose role is {@code system}, {@code user} or {@code assistant}. */
  record Message(String role, String content) {}
}
