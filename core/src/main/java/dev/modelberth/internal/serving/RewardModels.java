package dev.modelberth.internal.serving;

import dev.modelberth.format.Conversation;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.Classifier;
import dev.modelberth.score.ClassifierReward;
import dev.modelberth.score.RewardModel;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionRefusedException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the reward model that a submission names: the host's own, or a deployed classifier. */
public final class RewardModels implements AutoCloseable {
  private final Map<String, RewardModel> registered;
  private final Classifiers classifiers;
  private final Map<String, Deployed> deployed = new ConcurrentHashMap<>();

  public RewardModels(Map<String, RewardModel> registered, Classifiers classifiers) {
    this.registered = new TreeMap<>(registered);
    this.registered.putIfAbsent(Submission.DEFAULT_REWARD_MODEL, RewardModel.meanLogProbability());
    this.classifiers = classifiers;
  }

  /** Refuses a name that would flag every reply. */
  public void check(Submission submission) {
    String name = submission.rewardModel();
    if (registered.containsKey(name)
        || (classifiers.endpointOf(name).isPresent() && classifiers.isClassifier(name))) {
      return;
    }
    throw new SubmissionRefusedException(
        submission,
        "its reward model %s is neither a deployed classifier's id nor one of %s."
            .formatted(name, registered.keySet()));
  }

  /** Never fails for a reward model that is gone: it throws when used, and so flags the reply. */
  RewardModel named(String name) {
    RewardModel own = registered.get(name);
    if (own != null) {
      return own;
    }
    Deployed classifier = deployed.computeIfAbsent(name, Deployed::new);
    classifier.moveTo(classifiers.endpointOf(name));
    return classifier;
  }

  Set<String> classifierIds() {
    return Set.copyOf(deployed.keySet());
  }

  /** Moves the client of a classifier that is in use as a reward model to where it now serves. */
  void follow(String id) {
    Optional.ofNullable(deployed.get(id))
        .ifPresent(reward -> reward.moveTo(classifiers.endpointOf(id)));
  }

  @Override
  public void close() {
    deployed.values().forEach(reward -> reward.moveTo(Optional.empty()));
  }

  private record Client(Endpoint endpoint, Classifier classifier, RewardModel reward) {}

  /** A classifier's submission, wherever it last served. Every chat that names it shares one. */
  private final class Deployed implements RewardModel {
    private final String id;
    private volatile @Nullable Client client;

    Deployed(String id) {
      this.id = id;
    }

    synchronized void moveTo(Optional<Endpoint> endpoint) {
      Optional<Client> old = Optional.ofNullable(client);
      if (!endpoint.equals(old.map(Client::endpoint))) {
        client = endpoint.map(this::open).orElse(null);
        old.ifPresent(gone -> gone.classifier().close());
      }
    }

    private Client open(Endpoint endpoint) {
      StoredSubmission stored = classifiers.submissions().get(id);
      Submission own = stored.submission();
      Classifier classifier = classifiers.open(stored, endpoint);
      return new Client(
          endpoint,
          classifier,
          ClassifierReward.of(classifier, own.formatter(), own.generation().maxInputTokens()));
    }

    @Override
    public List<Double> score(Conversation conversation, List<Candidate> candidates) {
      Client now = client;
      if (now == null) {
        throw new IllegalStateException(id + " is not deployed, nor registered on this host.");
      }
      return now.reward().score(conversation, candidates);
    }
  }
}
