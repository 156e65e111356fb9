package dev.modelberth.stress;

import dev.modelberth.stress.internal.Units;
import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * A judgement, and its reason in a sentence. Only a pass promotes: what is inconclusive is not yet
 * known to be good.
 */
public record Verdict(Outcome outcome, String reason) {
  /** From best to worst. */
  public enum Outcome {
    PASS,
    INCONCLUSIVE,
    FAIL;

    /** In lower case, as reports spell it. */
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public Verdict {
    Objects.requireNonNull(outcome);
    Objects.requireNonNull(reason);
  }

  public static Verdict pass(String reason) {
    return new Verdict(Outcome.PASS, reason);
  }

  public static Verdict fail(String reason) {
    return new Verdict(Outcome.FAIL, reason);
  }

  public static Verdict inconclusive(String reason) {
    return new Verdict(Outcome.INCONCLUSIVE, reason);
  }

  /** Passes if the value reaches the minimum. NaN is inconclusive. */
  public static Verdict atLeast(double value, double minimum) {
    return compare(value, value >= minimum, " is at least ", " is below the minimum of ", minimum);
  }

  /** Passes if the value does not pass the maximum. NaN is inconclusive. */
  public static Verdict atMost(double value, double maximum) {
    return compare(value, value <= maximum, " is at most ", " is above the maximum of ", maximum);
  }

  /** Passes if the time is no longer than the maximum. */
  public static Verdict atMost(Duration value, Duration maximum) {
    String time = Units.time(value);
    String limit = Units.time(maximum);
    return value.compareTo(maximum) <= 0
        ? pass(time + " is at most " + limit + ".")
        : fail(time + " is above the maximum of " + limit + ".");
  }

  /** The worst of the outcomes, with the reasons of those that have it. None is inconclusive. */
  public static Verdict allOf(List<Verdict> verdicts) {
    return verdicts.stream()
        .map(Verdict::outcome)
        .max(Comparator.naturalOrder())
        .map(
            worst ->
                new Verdict(
                    worst,
                    verdicts.stream()
                        .filter(verdict -> verdict.outcome == worst)
                        .map(Verdict::reason)
                        .collect(Collectors.joining(" "))))
        .orElse(inconclusive("Nothing was judged."));
  }

  public boolean passed() {
    return outcome == Outcome.PASS;
  }

  @Override
  public String toString() {
    return outcome + ": " + reason;
  }

  private static Verdict compare(
      double value, boolean holds, String met, String missed, double limit) {
    if (Double.isNaN(value) || Double.isNaN(limit)) {
      return inconclusive("There is no number to compare.");
    }
    // Show more digits only where rounding would make the two look equal.
    int digits = value != limit && round(value, 4).equals(round(limit, 4)) ? 17 : 4;
    String reason = round(value, digits) + (holds ? met : missed) + round(limit, digits) + ".";
    return holds ? pass(reason) : fail(reason);
  }

  private static String round(double value, int digits) {
    return Double.isInfinite(value)
        ? Double.toString(value)
        : BigDecimal.valueOf(value)
            .round(new MathContext(digits))
            .stripTrailingZeros()
            .toPlainString();
  }
}
