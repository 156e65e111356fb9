package dev.modelberth.stress.internal.statistics;

import dev.modelberth.stress.Percentile;

/** Times in seconds, in ascending order, followed by a number of infinitely long ones. */
public final class SortedTimes {
  private final double[] finite;
  private final long infinite;

  public SortedTimes(double[] finite, long infinite) {
    this.finite = finite;
    this.infinite = infinite;
  }

  public long count() {
    return finite.length + infinite;
  }

  public long infinite() {
    return infinite;
  }

  public Estimate percentile(Percentile percentile, Confidence confidence) {
    double quantile = percentile.rank() / 100;
    double position = (count() - 1) * percentile.rank() / 100;
    long below = (long) position;
    double low = at(below);
    double value =
        position == below || Double.isInfinite(low)
            ? low
            : low + (at(below + 1) - low) * (position - below);
    return new Estimate(
        value,
        at(confidence.lowerRank(count(), quantile) - 1),
        at(confidence.upperRank(count(), quantile) - 1));
  }

  public Estimate mean(Confidence confidence) {
    if (infinite > 0) {
      double never = Double.POSITIVE_INFINITY;
      return new Estimate(never, never, never);
    }
    int n = finite.length;
    double sum = 0;
    for (double time : finite) {
      sum += time;
    }
    double mean = sum / n;
    if (n < Confidence.FEWEST_FOR_A_MEAN) {
      return Estimate.unbounded(mean);
    }
    double squares = 0;
    for (double time : finite) {
      squares += (time - mean) * (time - mean);
    }
    double margin = confidence.standardErrors() * Math.sqrt(squares / (n - 1) / n);
    return new Estimate(mean, Math.max(0, mean - margin), mean + margin);
  }

  /** Before the first time comes 0, and after the last, infinity. */
  public double at(long index) {
    return index < 0 ? 0 : index < finite.length ? finite[(int) index] : Double.POSITIVE_INFINITY;
  }
}
