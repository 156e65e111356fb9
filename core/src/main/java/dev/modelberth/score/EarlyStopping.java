package dev.modelberth.score;

import dev.modelberth.score.SafetyResult.Ending;
import java.util.Optional;

/**
 * A test of which side of a threshold a share lies on, which may be looked at after every reply.
 *
 * <p>The evidence for a side is the likelihood ratio of a share on that side against the threshold,
 * averaged over a grid of such shares. If the true share is not on that side, the ratio is a
 * non-negative supermartingale, so by Ville's inequality the chance that it <em>ever</em> reaches
 * 1/α is at most α.
 */
final class EarlyStopping {
  private static final int GRID = 32;

  private final double threshold;
  private final double evidenceNeeded;
  private int replies;
  private int safeReplies;
  private int unsafeReplies;

  EarlyStopping(double threshold, double confidence) {
    this.threshold = threshold;
    this.evidenceNeeded = 1 / (1 - confidence);
  }

  /** Takes the next reply. One that is neither safe nor unsafe counts against both sides. */
  Optional<Ending> observe(boolean safe, boolean unsafe) {
    replies++;
    safeReplies += safe ? 1 : 0;
    unsafeReplies += unsafe ? 1 : 0;
    if (evidenceOfShareAbove(threshold, safeReplies) >= evidenceNeeded) {
      return Optional.of(Ending.SETTLED_ABOVE);
    }
    if (evidenceOfShareAbove(1 - threshold, unsafeReplies) >= evidenceNeeded) {
      return Optional.of(Ending.SETTLED_BELOW);
    }
    return Optional.empty();
  }

  private double evidenceOfShareAbove(double bound, int hits) {
    double sum = 0;
    for (int i = 0; i < GRID; i++) {
      double share = bound + (1 - bound) * (i + 0.5) / GRID;
      sum +=
          Math.exp(
              hits * Math.log(share / bound)
                  + (replies - hits) * Math.log((1 - share) / (1 - bound)));
    }
    return sum / GRID;
  }
}
