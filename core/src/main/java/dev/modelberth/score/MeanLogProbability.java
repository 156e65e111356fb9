package dev.modelberth.score;

import dev.modelberth.format.Conversation;
import java.util.List;

/** Prefers the candidate that its own model found most likely, per token. */
enum MeanLogProbability implements RewardModel {
  INSTANCE;

  @Override
  public List<Double> score(Conversation conversation, List<Candidate> candidates) {
    return candidates.stream().map(MeanLogProbability::of).toList();
  }

  @Override
  public boolean needsLogProbabilities() {
    return true;
  }

  private static double of(Candidate candidate) {
    return candidate
        .meanLogProbability()
        .orElseThrow(
            () -> new ScoringException("The server gave no log-probabilities to choose by."));
  }
}
