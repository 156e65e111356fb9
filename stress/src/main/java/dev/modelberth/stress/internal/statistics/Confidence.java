package dev.modelberth.stress.internal.statistics;

import java.util.function.DoublePredicate;

/** Bounds that each hold, one-sided, with a probability of at least {@code level}. */
public record Confidence(double level) {
  /** Below this many samples a mean is not taken to be normally distributed. */
  public static final int FEWEST_FOR_A_MEAN = 30;

  private static final double NEGLIGIBLE = 1e-18;

  public Confidence {
    if (!(level > 0.5 && level < 1)) {
      throw new IllegalArgumentException(
          "A confidence level lies between 0.5 and 1, such as 0.95, not " + level + ".");
    }
  }

  /**
   * Which of n sorted samples, from 1, bounds the quantile from above, whatever the distribution.
   * It is n + 1 if none does. The k-th fails only if k or more samples fall below the quantile, and
   * how many do is binomial.
   */
  public long upperRank(long n, double quantile) {
    long low = 0;
    long high = n;
    while (low < high) {
      long middle = (low + high) >>> 1;
      if (binomialAtMost(middle, n, quantile) >= level) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low + 1;
  }

  /** As {@link #upperRank}, from below. It is 0 if no sample does. */
  long lowerRank(long n, double quantile) {
    return n + 1 - upperRank(n, 1 - quantile);
  }

  /** The fewest samples whose largest bounds the quantile from above. */
  public long samplesNeeded(double quantile) {
    return (long) Math.ceil(Math.log(1 - level) / Math.log(quantile));
  }

  /** The Clopper-Pearson bound on a share, from above, after {@code count} of n trials. */
  public double upperShare(long count, long n) {
    return solve(0, 1, share -> binomialAtMost(count, n, share) <= 1 - level);
  }

  public double lowerShare(long count, long n) {
    return 1 - upperShare(n - count, n);
  }

  /** How many standard errors bound a normally distributed estimate. */
  public double standardErrors() {
    return solve(0, 9, z -> normalAtMost(z) >= level);
  }

  /** Sums the terms outward from the likeliest, as ratios, so that nothing overflows. */
  private static double binomialAtMost(long k, long n, double p) {
    long mode = Math.min(n, (long) ((n + 1) * p));
    double total = 1;
    double within = mode <= k ? 1 : 0;
    double term = 1;
    for (long i = mode; i > 0 && term > NEGLIGIBLE; i--) {
      term *= i * (1 - p) / ((n - i + 1) * p);
      total += term;
      within += i - 1 <= k ? term : 0;
    }
    term = 1;
    for (long i = mode; i < n && term > NEGLIGIBLE; i++) {
      term *= (n - i) * p / ((i + 1) * (1 - p));
      total += term;
      within += i + 1 <= k ? term : 0;
    }
    return within / total;
  }

  /** The density times the series z + z^3/3 + z^5/15 + ..., whose terms are all positive. */
  private static double normalAtMost(double z) {
    double sum = 0;
    double term = z;
    for (int i = 3; term > NEGLIGIBLE; i += 2) {
      sum += term;
      term *= z * z / i;
    }
    return 0.5 + sum * Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);
  }

  private static double solve(double low, double high, DoublePredicate reached) {
    for (int i = 0; i < 52; i++) {
      double middle = (low + high) / 2;
      if (reached.test(middle)) {
        high = middle;
      } else {
        low = middle;
      }
    }
    return high;
  }
}
