package dev.modelberth;

import dev.modelberth.format.Conversation;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.Classifier;
import dev.modelberth.score.ClassifierReward;
import dev.modelberth.score.RewardModel;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.SubmissionStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the reward model that a submission names: the host's own, or a deployed classifier. */
final class Rewards implements AutoCloseable {
  private final Host host;
  private final Map<String, Deployed> classifiers = new ConcurrentHashMap<>();

  Rewards(Host host) {
    this.host = host;
  }

  /** Refuses a name that would flag every reply. */
  void check(Submission submission) {
    String name = submission.rewardModel();
    if (registered(name).isPresent()
        || (endpointOf(name).isPresent() && Classifiers.isClassifier(host, name))) {
      return;
    }
    TreeSet<String> names = new TreeSet<>(host.settings().rewardModels.keySet());
    names.add(Submission.DEFAULT_REWARD_MODEL);
    throw new SubmissionRefusedException(
        submission,
        "its reward model %s is neither a deployed classifier's id nor one of %s."
            .formatted(name, names));
  }

  /** Never fails for a reward model that is gone: it throws when used, and so flags the reply. */
  RewardModel named(String name) {
    return registered(name)
        .orElseGet(
            () -> {
              Deployed classifier = classifiers.computeIfAbsent(name, Deployed::new);
              classifier.moveTo(endpointOf(name));
              return classifier;
            });
  }

  Set<String> classifierIds() {
    return Set.copyOf(classifiers.keySet());
  }

  void forget(String id) {
    Optional.ofNullable(classifiers.get(id)).ifPresent(gone -> gone.moveTo(Optional.empty()));
  }

  private Optional<RewardModel> registered(String name) {
    return Optional.ofNullable(host.settings().rewardModels.get(name))
        .or(
            () ->
                name.equals(Submission.DEFAULT_REWARD_MODEL)
                    ? Optional.of(RewardModel.meanLogProbability())
                    : Optional.empty());
  }

  private Optional<Endpoint> endpointOf(String id) {
    return host.registry()
        .submissions()
        .find(id)
        .map(StoredSubmission::status)
        .filter(SubmissionStatus.DEPLOYED::equals)
        .flatMap(status -> host.registry().facts().find(id, Stages.ENDPOINT));
  }

  @Override
  public void close() {
    classifiers.keySet().forEach(this::forget);
  }

  private record Serving(Endpoint endpoint, Classifier classifier, RewardModel reward) {}

  /** A classifier's submission, wherever it last served. Every chat that names it shares one. */
  private final class Deployed implements RewardModel {
    private final String id;
    private volatile @Nullable Serving serving;

    Deployed(String id) {
      this.id = id;
    }

    synchronized void moveTo(Optional<Endpoint> endpoint) {
      Optional<Serving> old = Optional.ofNullable(serving);
      if (!endpoint.equals(old.map(Serving::endpoint))) {
        serving = endpoint.map(this::open).orElse(null);
        old.ifPresent(gone -> gone.classifier().close());
      }
    }

    private Serving open(Endpoint endpoint) {
      Submission own = host.registry().submissions().get(id).submission();
      Classifier classifier = Classifiers.open(host, id, own, endpoint);
      return new Serving(
          endpoint,
          classifier,
          ClassifierReward.of(classifier, own.formatter(), own.generation().maxInputTokens()));
    }

    @Override
    public List<Double> score(Conversation conversation, List<Candidate> candidates) {
      Serving now = serving;
      if (now == null) {
        throw new IllegalStateException(id + " is not deployed, nor registered on this host.");
      }
      return now.reward().score(conversation, candidates);
    }
  }
}
