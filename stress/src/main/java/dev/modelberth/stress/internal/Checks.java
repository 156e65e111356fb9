package dev.modelberth.stress.internal;

import java.time.Duration;

/** The builders' checks of single values. {@code what} starts the sentence of an error. */
public final class Checks {
  private static final Duration LONGEST = Duration.ofDays(365);

  private Checks() {}

  public static int within(String what, int value, int min, int max) {
    if (value < min || value > max) {
      throw new IllegalArgumentException(
          what + " must be from " + min + " to " + Units.count(max) + ", not " + value + ".");
    }
    return value;
  }

  public static Duration positive(String what, Duration value) {
    if (value.isNegative() || value.isZero() || value.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException(
          what + " must be above zero and at most a year, not " + Units.time(value) + ".");
    }
    return value;
  }
}
