package dev.modelberth.chat;

import dev.modelberth.score.Candidate;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * A reply, and how it was chosen.
 *
 * @param model the model that wrote it: for a blend, the member
 * @param candidates every candidate, in the order of generation
 * @param scores each candidate's reward. An empty candidate has none, and neither has any when
 *     there was nothing to choose between or the reward model failed
 * @param chosen the index of the candidate that is the reply
 * @param rewardFailure why the reward model failed, if it did. The reply is then the first
 *     candidate that is not empty
 * @param failedMembers the members of a blend that were tried first, and gave no reply
 * @param latency the time from the call to the reply
 */
public record Reply(
    String model,
    List<Candidate> candidates,
    List<OptionalDouble> scores,
    int chosen,
    Optional<String> rewardFailure,
    List<String> failedMembers,
    Duration latency) {

  public Reply {
    candidates = List.copyOf(candidates);
    scores = List.copyOf(scores);
    failedMembers = List.copyOf(failedMembers);
    if (scores.size() != candidates.size() || chosen < 0 || chosen >= candidates.size()) {
      throw new IllegalArgumentException(
          "Candidate %d can't be chosen from %d candidates with %d scores."
              .formatted(chosen, candidates.size(), scores.size()));
    }
  }

  /** A reply that was the only candidate. */
  public static Reply of(String model, Candidate only, Duration latency) {
    return new Reply(
        model,
        List.of(only),
        List.of(OptionalDouble.empty()),
        0,
        Optional.empty(),
        List.of(),
        latency);
  }

  /** What the bot says. Empty only if every candidate is. */
  public String text() {
    return candidates.get(chosen).text();
  }
}
