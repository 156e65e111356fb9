package dev.modelberth.score;

import java.util.OptionalDouble;

/**
 * One of the texts that a model generated for a reply.
 *
 * @param text cut at its earliest stop word, without white space at either end
 * @param meanLogProbability of the generated tokens, if the server was asked for it and gave it
 * @param truncated whether it ran into the limit on output tokens, and so may end mid-sentence
 */
public record Candidate(String text, OptionalDouble meanLogProbability, boolean truncated) {
  /** A complete candidate of which only the text is known. */
  public static Candidate of(String text) {
    return new Candidate(text, OptionalDouble.empty(), false);
  }
}
