package dev.modelberth.score;

import dev.modelberth.format.Conversation;
import java.util.List;

/**
 * Scores the candidates for a reply, so that the best can be chosen. Implementations must be
 * thread-safe, and should stop when they are interrupted: a chat gives up on a slow one that way.
 */
@FunctionalInterface
public interface RewardModel {
  /**
   * Returns a score for each candidate, in order. Higher is better, on any scale. If this throws, a
   * chat returns its first candidate and flags the reply.
   */
  List<Double> score(Conversation conversation, List<Candidate> candidates);

  /** Whether candidates must carry their mean log-probability, which costs the server some time. */
  default boolean needsLogProbabilities() {
    return false;
  }

  /** The default, which needs no second model: the mean log-probability of a candidate's tokens. */
  static RewardModel meanLogProbability() {
    return MeanLogProbability.INSTANCE;
  }
}
