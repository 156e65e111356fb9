package dev.modelberth.stress.internal;

import dev.modelberth.internal.base.Durations;
import java.time.Duration;
import java.util.Locale;
import java.util.OptionalDouble;

/** Figures as people read them. NaN, which stands for no value inside this package, is a dash. */
public final class Units {
  public static final String NONE = "-";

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
    return Double.isFinite(seconds) ? Durations.format(seconds) : NONE;
  }

  /** Three significant digits, or the whole number from 100 up. */
  public static String number(double value) {
    return Double.isFinite(value) ? Durations.digits(value) : NONE;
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
