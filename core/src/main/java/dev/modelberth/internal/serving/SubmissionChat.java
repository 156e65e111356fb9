package dev.modelberth.internal.serving;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ChatException.Reason;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A submission's chat, which stays valid across redeploys and restarts. A reply reads no database.
 * One that fails does, and is asked again if the model has moved meanwhile.
 */
record SubmissionChat(String name, Duration deadline, Chats chats) implements Chat {
  private static final Set<Reason> MAY_HAVE_MOVED =
      EnumSet.of(Reason.SERVER, Reason.BREAKER_OPEN, Reason.CLOSED);

  @Override
  public boolean isAvailable() {
    return chats.client(name).filter(client -> client.chat().isAvailable()).isPresent();
  }

  @Override
  public Answer answer(ChatRequest request) {
    AtomicBoolean begun = new AtomicBoolean();
    ChatRequest.Builder noted = request.toBuilder();
    request.onText().ifPresent(pieces -> noted.onText(noting(begun, pieces)));
    request.onReasoning().ifPresent(pieces -> noted.onReasoning(noting(begun, pieces)));
    return call(
        request.deadline().orElse(deadline),
        begun,
        (chat, left) -> chat.answer(noted.deadline(left).build()));
  }

  @Override
  public Reply reply(Conversation conversation, Duration allowed) {
    return answer(ChatRequest.builder(conversation).deadline(allowed).build()).reply();
  }

  @Override
  public Reply stream(Conversation conversation, Duration allowed, Consumer<String> pieces) {
    return answer(ChatRequest.builder(conversation).deadline(allowed).onText(pieces).build())
        .reply();
  }

  private static <T> Consumer<T> noting(AtomicBoolean begun, Consumer<T> pieces) {
    return piece -> {
      begun.set(true);
      pieces.accept(piece);
    };
  }

  private <T> T call(
      Duration allowed, AtomicBoolean begun, BiFunction<ModelChat, Duration, T> request) {
    long start = System.nanoTime();
    Duration left = allowed;
    while (true) {
      Optional<ServingClient> client = chats.client(name);
      try {
        return callOnce(client, left, request);
      } catch (ChatException e) {
        if (begun.get() || !MAY_HAVE_MOVED.contains(e.reason())) {
          throw e;
        }
        if (chats.client(name).equals(client)) {
          chats.lookUp(name, allowed.minusNanos(System.nanoTime() - start));
        }
        left = allowed.minusNanos(System.nanoTime() - start);
        Optional<ServingClient> now = chats.client(name);
        if (now.isEmpty() && client.isPresent()) {
          throw closed(e);
        } else if (now.equals(client) || left.toMillis() <= 0) {
          throw e;
        }
      }
    }
  }

  private <T> T callOnce(
      Optional<ServingClient> client, Duration left, BiFunction<ModelChat, Duration, T> request) {
    if (client.isEmpty() || !client.get().enter()) {
      throw closed(null);
    }
    try {
      return request.apply(client.get().chat(), left);
    } finally {
      client.get().exit();
    }
  }

  private ChatException closed(@Nullable ChatException cause) {
    return new ChatException(
        Reason.CLOSED,
        name + " is closed: it is no longer deployed, or its host has closed.",
        cause);
  }

  @Override
  public String toString() {
    return name;
  }
}
