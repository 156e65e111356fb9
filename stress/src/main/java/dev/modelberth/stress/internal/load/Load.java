package dev.modelberth.stress.internal.load;

import dev.modelberth.stress.internal.Checks;
import dev.modelberth.stress.internal.Units;

/** How requests arrive: {@code level} at a time, or {@code level} a second. */
public record Load(Kind kind, double level) {
  public static final int MAX_CONCURRENCY = 10_000;
  private static final int MAX_RATE = 1_000_000;

  public enum Kind {
    CONCURRENCY,
    CONSTANT_RATE,
    POISSON_RATE
  }

  public static Load concurrency(int requests) {
    return new Load(Kind.CONCURRENCY, Checks.within("Concurrency", requests, 1, MAX_CONCURRENCY));
  }

  public static Load rate(Kind kind, double perSecond) {
    if (!(perSecond > 0 && perSecond <= MAX_RATE)) {
      throw new IllegalArgumentException(
          "A rate must be above 0 and at most "
              + Units.count(MAX_RATE)
              + " a second, not "
              + perSecond
              + ".");
    }
    return new Load(kind, perSecond);
  }

  /** Whether each request waits for an earlier one to end. */
  public boolean isClosed() {
    return kind == Kind.CONCURRENCY;
  }

  @Override
  public String toString() {
    return switch (kind) {
      case CONCURRENCY -> Units.number(level) + " at a time";
      case CONSTANT_RATE -> Units.number(level) + " a second";
      case POISSON_RATE -> Units.number(level) + " a second, at random times";
    };
  }
}
