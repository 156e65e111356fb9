package dev.modelberth.internal.serving;

import dev.modelberth.chat.Blend;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The chat clients of this host: one for each deployed model, since it holds the circuit breaker.
 * Blends share their members' clients.
 */
public final class Chats implements AutoCloseable {
  private final SubmissionStore submissions;
  private final Classifiers classifiers;
  private final PinnedModels models;
  private final RewardModels rewards;
  private final Options options;
  private final Map<String, Cached> chats = new HashMap<>();
  private @Nullable InferenceClient client;

  /** What a host has set for all its chats. */
  public record Options(
      Credentials credentials,
      UnaryOperator<ModelChat.Builder> chats,
      UnaryOperator<Blend.Builder> blends) {}

  public Chats(
      SubmissionStore submissions,
      Classifiers classifiers,
      PinnedModels models,
      RewardModels rewards,
      Options options) {
    this.submissions = submissions;
    this.classifiers = classifiers;
    this.models = models;
    this.rewards = rewards;
    this.options = options;
  }

  /** The client of a deployed submission. */
  public Chat of(String id) {
    StoredSubmission stored = submissions.get(id);
    if (stored.status() == SubmissionStatus.DEPLOYED && stored.submission().isBlend()) {
      return blend(stored);
    }
    Optional<Endpoint> endpoint = classifiers.endpointOf(id);
    if (endpoint.isEmpty()) {
      if (stored.status() != SubmissionStatus.PENDING) {
        forget(id); // A pending submission's stages may be chatting with it.
      }
      throw new WrongStatusException(id, stored.status(), "chat with");
    }
    if (classifiers.isClassifier(id)) {
      throw new IllegalArgumentException(id + " is a classifier: it scores text, and can't chat.");
    }
    return shared(
        id,
        stored.submission(),
        endpoint.get(),
        models.tokenizer(id, () -> models.pinned(id, stored.submission())));
  }

  /** The one client of a submission, moved to this endpoint, whatever its status. */
  Chat shared(String id, Submission submission, Endpoint endpoint, Tokenizer tokenizer) {
    ModelChat.Builder chat = builder(id, submission, endpoint, tokenizer);
    synchronized (this) {
      Cached cached = chats.get(id);
      if (cached == null || !cached.endpoint().equals(endpoint)) {
        closeChat(id);
        cached = new Cached(endpoint, build(chat));
        chats.put(id, cached);
      }
      return cached.chat();
    }
  }

  /** A new client, which its caller owns. */
  ModelChat open(String id, Submission submission, Endpoint endpoint, Tokenizer tokenizer) {
    return build(builder(id, submission, endpoint, tokenizer));
  }

  private ModelChat.Builder builder(
      String id, Submission submission, Endpoint endpoint, Tokenizer tokenizer) {
    return ModelChat.builder(id, endpoint, client(), tokenizer)
        .formatter(DefaultFormatter.settle(submissions, id, submission, tokenizer).formatter())
        .generation(submission.generation())
        .rewardModel(rewards.named(submission.rewardModel()));
  }

  private ModelChat build(ModelChat.Builder chat) {
    return options.chats().apply(chat).build();
  }

  private synchronized InferenceClient client() {
    if (client == null) {
      client = InferenceClient.create(options.credentials());
    }
    return client;
  }

  /** A blend of the members that are still deployed. */
  private Blend blend(StoredSubmission stored) {
    Blend.Builder blend = Blend.builder(stored.id());
    Map<String, Double> members = stored.submission().members();
    List<String> gone = new ArrayList<>();
    members.forEach(
        (id, weight) -> {
          try {
            blend.member(of(id), weight);
          } catch (WrongStatusException e) {
            gone.add(id);
          }
        });
    if (gone.size() == members.size()) {
      throw new ChatException(
          ChatException.Reason.NO_MEMBER,
          "No member of " + stored.id() + " is still deployed: " + String.join(", ", gone) + ".",
          null);
    }
    return options.blends().apply(blend).build();
  }

  /** Drops the client of a submission that no longer serves. */
  public void forget(String id) {
    closeChat(id);
    rewards.forget(id);
  }

  /** Drops the clients of submissions that were retired by another host, or by a follow-up. */
  public void prune() {
    Set<String> ids = new HashSet<>(rewards.classifierIds());
    synchronized (this) {
      ids.addAll(chats.keySet());
    }
    ids.stream().filter(id -> !isInUse(id)).forEach(this::forget);
  }

  private boolean isInUse(String id) {
    return submissions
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
