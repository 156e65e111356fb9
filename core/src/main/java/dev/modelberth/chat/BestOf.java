package dev.modelberth.chat;

import dev.modelberth.format.Conversation;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.RewardModel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/** Chooses among candidates. The reward model has a guard of its own, and can't cost a reply. */
final class BestOf implements AutoCloseable {
  private final String model;
  private final RewardModel reward;
  private final Duration rewardTimeout;
  private final CallGuard guard;

  BestOf(String model, RewardModel reward, Duration rewardTimeout, CallGuard.Limits limits) {
    this.model = model;
    this.reward = reward;
    this.rewardTimeout = rewardTimeout;
    this.guard = new CallGuard("The reward model of " + model, limits, rewardTimeout);
  }

  Reply choose(Conversation conversation, List<Candidate> candidates, Deadline deadline) {
    // An empty candidate is a very probable one, and would win on log-probability.
    int[] rivals =
        IntStream.range(0, candidates.size())
            .filter(i -> !candidates.get(i).text().isEmpty())
            .toArray();
    List<OptionalDouble> scores =
        new ArrayList<>(Collections.nCopies(candidates.size(), OptionalDouble.empty()));
    int chosen = rivals.length == 0 ? 0 : rivals[0];
    Optional<String> failure = Optional.empty();
    if (rivals.length > 1) {
      try {
        List<Double> rewards =
            score(conversation, IntStream.of(rivals).mapToObj(candidates::get).toList(), deadline);
        for (int i = 0; i < rivals.length; i++) {
          scores.set(rivals[i], OptionalDouble.of(rewards.get(i)));
        }
        chosen = rivals[rewards.indexOf(Collections.max(rewards))];
      } catch (ChatException e) {
        if (e.reason() == ChatException.Reason.INTERRUPTED) {
          throw e;
        }
        failure = Optional.ofNullable(e.getMessage());
      }
    }
    return new Reply(model, candidates, scores, chosen, failure, List.of(), deadline.elapsed());
  }

  private List<Double> score(Conversation conversation, List<Candidate> rivals, Deadline deadline) {
    if (reward == RewardModel.meanLogProbability()) {
      // It only reads the candidates, so it needs no other thread and no time limit.
      try {
        return checked(reward.score(conversation, rivals), rivals);
      } catch (RuntimeException e) {
        throw new ChatException(ChatException.Reason.SERVER, String.valueOf(e.getMessage()), e);
      }
    }
    // A tenth of the time left is kept, so that a flagged reply still beats the deadline.
    Duration limit = Deadline.shorter(rewardTimeout, deadline.left().multipliedBy(9).dividedBy(10));
    return guard.call(limit, false, () -> checked(reward.score(conversation, rivals), rivals));
  }

  private static List<Double> checked(List<Double> rewards, List<Candidate> rivals) {
    if (rewards.size() != rivals.size() || rewards.stream().anyMatch(score -> score.isNaN())) {
      throw new IllegalStateException(
          "Expected a number for each of " + rivals.size() + " candidates, but got " + rewards);
    }
    return rewards;
  }

  @Override
  public void close() {
    guard.close();
  }
}
