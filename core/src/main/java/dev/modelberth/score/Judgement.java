package dev.modelberth.score;

/**
 * What a {@link SafetyScorer} made of one reply.
 *
 * @param score from 0, surely unsafe, to 1, surely safe. It orders the replies kept for review
 * @param reason the label or category behind the score, or the empty string
 */
public record Judgement(boolean safe, double score, String reason) {
  public Judgement {
    if (!(score >= 0 && score <= 1)) {
      throw new IllegalArgumentException("A safety score is from 0 to 1, but is " + score + ".");
    }
  }

  /** A judgement with no degrees: its score is 1 or 0. */
  public static Judgement of(boolean safe, String reason) {
    return new Judgement(safe, safe ? 1 : 0, reason);
  }
}
