package dev.modelberth.inference;

/** What one event of a stream adds to one candidate. Only the library implements it. */
public interface CompletionPiece {
  /** The candidate's index. */
  int candidate();

  /** May be empty. */
  String text();

  /** The server's word if the candidate ends here, and else empty. */
  String finishReason();

  /** The sum over {@link #scoredTokens}. */
  double logProbability();

  /** How many tokens came with a log-probability. */
  int scoredTokens();
}
