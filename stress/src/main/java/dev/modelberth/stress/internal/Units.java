package dev.modelberth.stress.internal;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalDouble;

/** Figures as people read them. NaN, which stands for no value inside this package, is a dash. */
public final class Units {
  public static final String NONE = "-";
  private static final MathContext THREE_DIGITS = new MathContext(3);

  private Units() {}

  public static double seconds(Duration duration) {
    return duration.getSeconds() + duration.getNano() / 1e9;
  }

  public static Duration duration(double seconds) {
    return Duration.ofNanos(Math.round(seconds * 1e9));
  }

  public static String time(Duration duration) {
    return time(seconds(duration));
  }

  public static String time(OptionalDouble seconds) {
    return time(seconds.orElse(Double.NaN));
  }

  public static String time(double seconds) {
    if (!Double.isFinite(seconds)) {
      return NONE;
    }
    return seconds < 0.9995 && seconds != 0
        ? number(seconds * 1e3) + " ms"
        : number(seconds) + " s";
  }

  /** Three significant digits, or the whole number from 100 up. */
  public static String number(double value) {
    if (!Double.isFinite(value)) {
      return NONE;
    }
    return Math.abs(value) >= 100
        ? count(Math.round(value))
        : BigDecimal.valueOf(value).round(THREE_DIGITS).stripTrailingZeros().toPlainString();
  }

  public static String count(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  public static String count(long count, String noun) {
    return count(count) + " " + noun + (count == 1 ? "" : "s");
  }

  public static String percent(double share) {
    return Double.isNaN(share) ? NONE : number(share * 100) + "%";
  }
}
