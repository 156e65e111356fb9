package dev.modelberth.stress.internal.statistics;

/**
 * A figure between its confidence bounds. Where there are too few samples, those are 0 and
 * infinity.
 */
public record Estimate(double value, double lower, double upper) {
  public static Estimate unbounded(double value) {
    return new Estimate(value, 0, Double.POSITIVE_INFINITY);
  }
}
