package dev.modelberth.stress.internal.statistics;

import java.util.Arrays;
import java.util.List;

/** How many latencies fell in each bin between two times. Over a wide range, the bins widen. */
public record Histogram(double from, double to, List<Long> counts) {
  private static final double WIDE_RANGE = 20;

  public static Histogram ofSorted(double[] seconds) {
    if (seconds.length == 0) {
      return new Histogram(0, 0, List.of());
    }
    long[] counts = new long[(int) Math.min(60, Math.max(12, 3 * Math.sqrt(seconds.length)))];
    Histogram bins =
        new Histogram(
            seconds[0] * 0.99,
            seconds[seconds.length - 1] * 1.01,
            Arrays.stream(counts).boxed().toList());
    int at = 0;
    for (int bin = 0; bin < counts.length; bin++) {
      double end = bin == counts.length - 1 ? Double.POSITIVE_INFINITY : bins.edge(bin + 1);
      for (; at < seconds.length && seconds[at] < end; at++) {
        counts[bin]++;
      }
    }
    return new Histogram(bins.from, bins.to, Arrays.stream(counts).boxed().toList());
  }

  public boolean isLogarithmic() {
    return from > 0 && to > WIDE_RANGE * from;
  }

  /** Where a bin starts, and the one before it ends. */
  public double edge(int bin) {
    double share = (double) bin / counts.size();
    return isLogarithmic() ? from * Math.pow(to / from, share) : from + (to - from) * share;
  }
}
