package dev.modelberth.chat;

import dev.modelberth.format.Conversation;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Replies to conversations, from one model ({@link ModelChat}) or from several ({@link Blend}). A
 * chat is thread-safe, keeps no conversation and reads no database.
 *
 * <p>Each method returns or throws within the deadline. It throws {@link ChatException} when there
 * is no reply, and {@link IllegalArgumentException} when the conversation can't be formatted.
 */
public interface Chat {
  /** The deadline of a chat that sets none. */
  Duration DEFAULT_DEADLINE = Duration.ofSeconds(12);

  /** The name that replies and errors show: a submission's id, or any other. */
  String name();

  /** The time that a reply may take, unless the call gives its own. */
  default Duration deadline() {
    return DEFAULT_DEADLINE;
  }

  /** False while a call would be refused at once, as it is when the circuit breaker is open. */
  default boolean isAvailable() {
    return true;
  }

  /** Generates the candidates, scores them and returns the best. */
  default Reply reply(Conversation conversation) {
    return reply(conversation, deadline());
  }

  /** As {@link #reply(Conversation)}, within this deadline. */
  Reply reply(Conversation conversation, Duration deadline);

  /**
   * Generates a single candidate, whatever the model's best of N, and hands over its text as it
   * arrives. The pieces add up to {@link Reply#text()}: no part of a stop word is ever among them.
   *
   * @param pieces called on the calling thread. What it throws ends the generation and is rethrown
   */
  default Reply stream(Conversation conversation, Consumer<String> pieces) {
    return stream(conversation, deadline(), pieces);
  }

  /** As {@link #stream(Conversation, Consumer)}, within this deadline. */
  Reply stream(Conversation conversation, Duration deadline, Consumer<String> pieces);

  /**
   * Replies or streams as the request asks, and returns the reply with its reasoning, its usage and
   * why it ended. By default it knows only what {@link #reply} or {@link #stream} tells it.
   *
   * @throws IllegalArgumentException by default, if the request has settings that those two can't
   *     be given
   */
  default Answer answer(ChatRequest request) {
    if (request.hasSettings()) {
      throw new IllegalArgumentException(
          name()
              + " takes no settings for one reply but a deadline. A Chat that does overrides answer().");
    }
    Duration deadline = request.deadline().orElseGet(this::deadline);
    Reply reply =
        request.streams()
            ? stream(request.conversation(), deadline, request.onText().orElse(piece -> {}))
            : reply(request.conversation(), deadline);
    return Answer.builder(reply).build();
  }
}
