package dev.modelberth;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The chat clients of this host: one for each deployed model, since it holds the circuit breaker.
 */
final class Chats implements AutoCloseable {
  private final Host host;
  private final Map<String, Cached> chats = new HashMap<>();
  private @Nullable InferenceClient client;

  Chats(Host host) {
    this.host = host;
  }

  /** The client of a deployed submission. */
  Chat of(String id) {
    StoredSubmission stored = host.registry().submissions().get(id);
    Optional<Endpoint> endpoint = host.registry().facts().find(id, Stages.ENDPOINT);
    if (stored.status() != SubmissionStatus.DEPLOYED || endpoint.isEmpty()) {
      throw new WrongStatusException(id, stored.status(), "chat with");
    }
    Submission submission = stored.submission();
    return at(
        id,
        submission,
        endpoint.get(),
        host.sources().tokenizer(id, () -> host.sources().pinned(id, submission)));
  }

  /** The client of a submission at an endpoint, whatever its status. */
  synchronized Chat at(String id, Submission submission, Endpoint endpoint, Tokenizer tokenizer) {
    Cached cached = chats.get(id);
    if (cached == null || !cached.endpoint().equals(endpoint)) {
      forget(id);
      if (client == null) {
        client = InferenceClient.create(host.credentials());
      }
      cached =
          new Cached(
              endpoint,
              ModelChat.builder(id, endpoint, client, tokenizer)
                  .formatter(submission.formatter())
                  .generation(submission.generation())
                  .build());
      chats.put(id, cached);
    }
    return cached.chat();
  }

  /** Drops the client of a submission that no longer serves. */
  synchronized void forget(String id) {
    Cached cached = chats.remove(id);
    if (cached != null) {
      cached.chat().close();
    }
  }

  @Override
  public synchronized void close() {
    List.copyOf(chats.keySet()).forEach(this::forget);
    if (client != null) {
      client.close();
    }
  }

  private record Cached(Endpoint endpoint, ModelChat chat) {}
}
