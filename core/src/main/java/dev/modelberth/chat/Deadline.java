package dev.modelberth.chat;

import java.time.Duration;

/** The time that one reply has, counted from when it was asked for. */
final class Deadline {
  private final long start = System.nanoTime();
  private final Duration allowed;

  Deadline(Duration allowed) {
    this.allowed = requirePositive("A deadline", allowed);
  }

  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  /** Never below a millisecond, since an HTTP client takes zero to mean no limit. */
  Duration left() {
    return Duration.ofMillis(Math.max(1, allowed.minus(elapsed()).toMillis()));
  }

  boolean passed() {
    return elapsed().compareTo(allowed) >= 0;
  }

  static Duration shorter(Duration a, Duration b) {
    return a.compareTo(b) <= 0 ? a : b;
  }

  static Duration requirePositive(String what, Duration duration) {
    if (duration.toMillis() < 1) {
      throw new IllegalArgumentException(what + " must be at least 1 ms, but is " + duration + ".");
    }
    return duration;
  }
}
