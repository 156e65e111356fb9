package dev.modelberth.inference;

import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalInt;

/**
 * A server's whole reply. A count is empty if the server did not give it.
 *
 * @param candidates as many as were asked for, in the server's order
 * @param outputTokens summed over the candidates. In an unstreamed reply llama-server counts only
 *     one candidate, which then stands for each.
 * @param cachedTokens how many of the input tokens came from the server's prefix cache
 */
public record Completion(
    List<Candidate> candidates,
    OptionalInt inputTokens,
    OptionalInt outputTokens,
    OptionalInt cachedTokens) {
  public Completion {
    candidates = List.copyOf(candidates);
  }

  /** The first candidate's text. */
  public String text() {
    return candidates.get(0).text();
  }

  /**
   * One generated text.
   *
   * @param text as the server sent it, without any reasoning that it sent apart
   * @param finishReason the server's word, usually {@code stop} or {@code length}; may be empty
   * @param meanLogProbability of its tokens before sampling, if asked for and given
   */
  public record Candidate(String text, String finishReason, OptionalDouble meanLogProbability) {}
}
