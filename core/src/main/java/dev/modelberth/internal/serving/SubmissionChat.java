package dev.modelberth.internal.serving;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ChatException.Reason;
import dev.modelberth.chat.ChatRequest;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A submission's chat, which stays valid across redeploys and restarts. A reply reads no database.
 * One that fails does, and is asked again if the model has moved meanwhile.
 */
record SubmissionChat(String name, Duration deadline, Chats chats) implements AnsweringChat {
  private static final Set<Reason> MAY_HAVE_MOVED =
      EnumSet.of(Reason.SERVER, Reason.BREAKER_OPEN, Reason.CLOSED);

  @Override
  public boolean isAvailable() {
    return chats.client(name).filter(client -> client.chat().isAvailable()).isPresent();
  }

  @Override
  public Answer answer(ChatRequest request) {
    WatchedRequest asked = new WatchedRequest(request, request.deadline().orElse(deadline));
    while (true) {
      Optional<ServingClient> client = chats.client(name);
      try {
        return ask(client, asked.rest().build());
      } catch (ChatException e) {
        if (asked.begunAfter().isPresent() || !MAY_HAVE_MOVED.contains(e.reason())) {
          throw e;
        }
        if (chats.client(name).equals(client)) {
          chats.lookUp(name, asked.leftToBegin());
        }
        Optional<ServingClient> now = chats.client(name);
        if (now.isEmpty() && client.isPresent()) {
          throw closed(e);
        } else if (now.equals(client) || !asked.canBeAskedAgain()) {
          throw e;
        }
      }
    }
  }

  private Answer ask(Optional<ServingClient> client, ChatRequest request) {
    if (client.isEmpty() || !client.get().replies().enter()) {
      throw closed(null);
    }
    try {
      return client.get().chat().answer(request);
    } finally {
      client.get().replies().exit();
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
