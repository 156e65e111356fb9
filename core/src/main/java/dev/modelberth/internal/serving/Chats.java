package dev.modelberth.internal.serving;

import dev.modelberth.chat.Blend;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ModelChat;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.internal.stages.StageKeys;
import dev.modelberth.registry.internal.SubmissionStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.WrongStatusException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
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
  private final Presence presence;
  private final Map<String, Served> served = new ConcurrentHashMap<>();

  /** Clients that take no more replies, with their submissions' ids. */
  private final Map<ServingClient, String> retired = new ConcurrentHashMap<>();

  /** Stages have chats of their own, so that neither they nor users can disturb the other. */
  private final Map<StageChat, ModelChat> staged = new ConcurrentHashMap<>();

  /** Striped by id, so that a stale reading of the database never undoes a newer one. */
  private final List<Object> locks = Stream.generate(Object::new).limit(64).toList();

  private final EndpointLookups lookups = new EndpointLookups(this::follow);
  private volatile boolean closed;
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
      Options options,
      Presence presence) {
    this.submissions = submissions;
    this.classifiers = classifiers;
    this.models = models;
    this.rewards = rewards;
    this.options = options;
    this.presence = presence;
  }

  /** The chat of a submission that is in service. */
  public Chat of(String id) {
    StoredSubmission stored = submissions.get(id);
    presence.join();
    if (stored.status() == SubmissionStatus.DEPLOYED && stored.submission().isBlend()) {
      return blend(stored);
    }
    if (classifiers.isClassifier(id) && classifiers.endpointOf(id).isPresent()) {
      throw new IllegalArgumentException(id + " is a classifier: it scores text, and can't chat.");
    }
    return follow(id).orElseThrow(() -> new WrongStatusException(id, stored.status(), "chat with"));
  }

  boolean isClassifier(String id) {
    return classifiers.isClassifier(id);
  }

  /** A stage's chat, whatever the submission's status. */
  Chat forStage(String id, Submission submission, Endpoint endpoint, Tokenizer tokenizer) {
    return staged.computeIfAbsent(
        new StageChat(id, endpoint), unused -> open(id, submission, endpoint, tokenizer));
  }

  Optional<ServingClient> client(String id) {
    return Optional.ofNullable(served.get(id)).map(Served::client);
  }

  void lookUp(String id, Duration atMost) {
    lookups.await(id, atMost);
  }

  /** Moves a submission's chat to where the database says that it serves, if it does. */
  private Optional<Chat> follow(String id) {
    synchronized (locks.get(Math.floorMod(id.hashCode(), locks.size()))) {
      Optional<Endpoint> endpoint = closed ? Optional.empty() : endpointOf(id);
      Optional<Served> old = Optional.ofNullable(served.get(id));
      Optional<Served> now = endpoint.map(where -> servedAt(id, where, old));
      now.ifPresentOrElse(found -> served.put(id, found), () -> served.remove(id));
      if (old.isPresent() && !old.equals(now)) {
        old.get().client().retire();
        retired.put(old.get().client(), id);
      }
      return now.map(Served::chat);
    }
  }

  private Optional<Endpoint> endpointOf(String id) {
    // Asked first, or a run that ended between the two questions would be missed by both.
    Optional<Endpoint> promoted = classifiers.facts().findInPromotion(id, StageKeys.ENDPOINT);
    return classifiers.endpointOf(id).or(() -> promoted);
  }

  private Served servedAt(String id, Endpoint endpoint, Optional<Served> old) {
    Submission submission = submissions.get(id).submission();
    if (old.isPresent() && old.get().client().endpoint().equals(endpoint)) {
      rewards.follow(submission.rewardModel());
      return old.get();
    }
    ModelChat chat =
        open(id, submission, endpoint, models.tokenizer(id, () -> models.pinned(id, submission)));
    return new Served(
        old.map(Served::chat).orElseGet(() -> new SubmissionChat(id, chat.deadline(), this)),
        new ServingClient(endpoint, chat, new InProgress()));
  }

  /** A new client, which its caller owns. */
  ModelChat open(String id, Submission submission, Endpoint endpoint, Tokenizer tokenizer) {
    ModelChat.Builder chat =
        ModelChat.builder(id, endpoint, client(), tokenizer)
            .formatter(DefaultFormatter.settle(submissions, id, submission, tokenizer).formatter())
            .generation(submission.generation())
            .rewardModel(rewards.named(submission.rewardModel()));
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

  /**
   * Stops using what a submission no longer serves from. Returns when this host's replies in
   * progress there have finished, or have had the time of one reply.
   */
  public void drain(String id) {
    update(id);
    closeRetired((client, owner) -> owner.equals(id));
  }

  /** Catches up with what other hosts have moved or retired. */
  public void followAll() {
    Set<String> ids = new HashSet<>(rewards.classifierIds());
    ids.addAll(served.keySet());
    staged.keySet().forEach(chat -> ids.add(chat.id()));
    ids.forEach(this::update);
    closeRetired((client, owner) -> client.replies().isIdle());
  }

  /** The replies in progress where a submission no longer serves. */
  List<InProgress> retiring() {
    return retired.keySet().stream().map(ServingClient::replies).toList();
  }

  private void update(String id) {
    if (served.containsKey(id)) {
      follow(id);
    }
    rewards.follow(id);
    List<StageChat> ofStages =
        staged.keySet().stream().filter(chat -> chat.id().equals(id)).toList();
    if (!ofStages.isEmpty() && submissions.get(id).status() != SubmissionStatus.PENDING) {
      Optional<Endpoint> serving = classifiers.endpointOf(id);
      ofStages.stream()
          .filter(chat -> !serving.equals(Optional.of(chat.endpoint())))
          .forEach(chat -> Optional.ofNullable(staged.remove(chat)).ifPresent(ModelChat::close));
    }
  }

  private void closeRetired(BiPredicate<ServingClient, String> which) {
    retired.forEach(
        (client, id) -> {
          if (which.test(client, id)) {
            client.closeWhenDrained();
            retired.remove(client);
          }
        });
  }

  @Override
  public void close() {
    closed = true;
    lookups.close();
    served.values().forEach(each -> each.client().chat().close());
    served.clear();
    retired.keySet().forEach(each -> each.chat().close());
    staged.values().forEach(ModelChat::close);
    rewards.close();
    synchronized (this) {
      if (client != null) {
        client.close();
      }
    }
  }

  private record Served(Chat chat, ServingClient client) {}

  private record StageChat(String id, Endpoint endpoint) {}
}
