package dev.modelberth;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.score.RewardModel;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The chat clients of this host: one for each deployed model, since it holds the circuit breaker.
 * Blends share their members' clients.
 */
final class Chats implements AutoCloseable {
  private final Host host;
  private final Rewards rewards;
  private final Map<String, Cached> chats = new HashMap<>();
  private @Nullable InferenceClient client;

  Chats(Host host) {
    this.host = host;
    this.rewards = new Rewards(host);
  }

  /** Refuses a submission that no pipeline could make a chat of. */
  void check(Submission submission) {
    if (submission.isBlend()) {
      throw new SubmissionRefusedException(
          submission, "a blend takes no pipeline. Use submitBlend.");
    }
    rewards.check(submission);
  }

  /** The client of a deployed submission. */
  Chat of(String id) {
    StoredSubmission stored = host.registry().submissions().get(id);
    Submission submission = stored.submission();
    if (stored.status() == SubmissionStatus.DEPLOYED && submission.isBlend()) {
      return new Blends(host).chat(stored);
    }
    Optional<Endpoint> endpoint = host.registry().facts().find(id, Stages.ENDPOINT);
    if (stored.status() != SubmissionStatus.DEPLOYED || endpoint.isEmpty()) {
      forget(id);
      throw new WrongStatusException(id, stored.status(), "chat with");
    }
    if (Classifiers.isClassifier(host, id)) {
      throw new IllegalArgumentException(id + " is a classifier: it scores text, and can't chat.");
    }
    return at(
        id,
        submission,
        endpoint.get(),
        host.sources().tokenizer(id, () -> host.sources().pinned(id, submission)));
  }

  /** The client of a submission at an endpoint, whatever its status. */
  Chat at(String id, Submission submission, Endpoint endpoint, Tokenizer tokenizer) {
    RewardModel reward = rewards.named(submission.rewardModel());
    synchronized (this) {
      Cached cached = chats.get(id);
      if (cached == null || !cached.endpoint().equals(endpoint)) {
        closeChat(id);
        if (client == null) {
          client = InferenceClient.create(host.credentials());
        }
        ModelChat.Builder chat =
            ModelChat.builder(id, endpoint, client, tokenizer)
                .formatter(submission.formatter())
                .generation(submission.generation())
                .rewardModel(reward);
        cached = new Cached(endpoint, host.settings().chats.apply(chat).build());
        chats.put(id, cached);
      }
      return cached.chat();
    }
  }

  /** Drops the client of a submission that no longer serves. */
  void forget(String id) {
    closeChat(id);
    rewards.forget(id);
  }

  /** Drops the clients of submissions that were retired by another host, or by a follow-up. */
  void prune() {
    Set<String> ids = new HashSet<>(rewards.classifierIds());
    synchronized (this) {
      ids.addAll(chats.keySet());
    }
    ids.stream().filter(id -> !isInUse(id)).forEach(this::forget);
  }

  /** A pending submission's stages may be chatting with it. */
  private boolean isInUse(String id) {
    return host.registry()
        .submissions()
        .find(id)
        .map(StoredSubmission::status)
        .filter(status -> status == SubmissionStatus.DEPLOYED || status == SubmissionStatus.PENDING)
        .isPresent();
  }

  private synchronized void closeChat(String id) {
    Cached cached = chats.remove(id);
    if (cached != null) {
      cached.chat().close();
    }
  }

  @Override
  public synchronized void close() {
    List.copyOf(chats.keySet()).forEach(this::closeChat);
    rewards.close();
    if (client != null) {
      client.close();
    }
  }

  private record Cached(Endpoint endpoint, ModelChat chat) {}
}
