package dev.modelberth.stress;

import java.math.BigDecimal;
import java.util.List;

/**
 * A percentile, interpolated linearly between order statistics, as NumPy does by default.
 *
 * @param rank above 0 and at most 100
 */
public record Percentile(double rank) {
  public static final Percentile P5 = new Percentile(5);
  public static final Percentile P10 = new Percentile(10);
  public static final Percentile P20 = new Percentile(20);
  public static final Percentile P30 = new Percentile(30);
  public static final Percentile P40 = new Percentile(40);
  public static final Percentile P50 = new Percentile(50);
  public static final Percentile P60 = new Percentile(60);
  public static final Percentile P70 = new Percentile(70);
  public static final Percentile P80 = new Percentile(80);
  public static final Percentile P90 = new Percentile(90);
  public static final Percentile P95 = new Percentile(95);
  public static final Percentile P99 = new Percentile(99);

  /** Those that every result reports. A {@link Target} can name any other too. */
  public static final List<Percentile> LADDER =
      List.of(P5, P10, P20, P30, P40, P50, P60, P70, P80, P90, P95, P99);

  public Percentile {
    if (!(rank > 0 && rank <= 100)) {
      throw new IllegalArgumentException(
          "A percentile is above 0 and at most 100, not " + rank + ".");
    }
  }

  /** Such as {@code p90} or {@code p99.9}. */
  @Override
  public String toString() {
    return "p" + BigDecimal.valueOf(rank).stripTrailingZeros().toPlainString();
  }
}
