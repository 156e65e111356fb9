package dev.modelberth.internal.base;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.Duration;
import java.util.Locale;

/** Times as messages and reports print them: {@code 850 ms}, {@code 9.11 s}, {@code 10 min}. */
public final class Durations {
  private static final MathContext THREE_DIGITS = new MathContext(3);

  private Durations() {}

  public static String format(Duration duration) {
    return format(duration.getSeconds() + duration.getNano() / 1e9);
  }

  /** Three significant digits, or whole seconds from 100 up. The time must be finite. */
  public static String format(double seconds) {
    if (seconds >= 120 && seconds % 60 == 0) {
      return digits(seconds / 60) + " min";
    }
    return seconds < 0.9995 && seconds != 0
        ? digits(seconds * 1e3) + " ms"
        : digits(seconds) + " s";
  }

  /** Three significant digits, or the whole number from 100 up. */
  public static String digits(double value) {
    return Math.abs(value) >= 100
        ? String.format(Locale.ROOT, "%,d", Math.round(value))
        : BigDecimal.valueOf(value).round(THREE_DIGITS).stripTrailingZeros().toPlainString();
  }
}
