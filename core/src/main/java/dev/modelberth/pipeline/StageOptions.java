package dev.modelberth.pipeline;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How the engine runs a stage. Immutable. By default: one attempt, no timeout and no limit. */
public final class StageOptions {
  /** A limit whose name starts with this has one place, and no host needs to set it. */
  public static final String ONE_AT_A_TIME = "one:";

  private static final StageOptions DEFAULTS = new StageOptions(null, 1, Duration.ZERO, null);

  private final @Nullable Duration timeout;
  private final int attempts;
  private final Duration backoff;
  private final @Nullable Limit limit;

  private StageOptions(
      @Nullable Duration timeout, int attempts, Duration backoff, @Nullable Limit limit) {
    this.timeout = timeout;
    this.attempts = attempts;
    this.backoff = backoff;
    this.limit = limit;
  }

  public static StageOptions defaults() {
    return DEFAULTS;
  }

  /** Interrupts and fails an attempt that takes longer. */
  public StageOptions withTimeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new IllegalArgumentException(
          "A stage's timeout must be positive, not " + timeout + ".");
    }
    return new StageOptions(timeout, attempts, backoff, limit);
  }

  /**
   * Runs the whole stage again when it throws or times out. An attempt starts only after the last
   * one has returned, and finds its resources and checkpoints in place.
   *
   * @param attempts how many in all
   * @param backoff the wait before the second attempt, which doubles for each later one
   */
  public StageOptions withAttempts(int attempts, Duration backoff) {
    if (attempts < 1 || backoff.isNegative()) {
      throw new IllegalArgumentException(
          "A stage needs at least 1 attempt and no negative backoff, not "
              + attempts
              + " and "
              + backoff
              + ".");
    }
    return new StageOptions(timeout, attempts, backoff, limit);
  }

  /**
   * Takes one place under a named limit before the stage starts, and keeps it for the lifetime. All
   * hosts on a database share the places. A run that waits for one takes up no worker.
   */
  public StageOptions withLimit(String name, Lifetime lifetime) {
    return new StageOptions(timeout, attempts, backoff, new Limit(name, lifetime));
  }

  public Optional<Duration> timeout() {
    return Optional.ofNullable(timeout);
  }

  public int attempts() {
    return attempts;
  }

  public Duration backoff() {
    return backoff;
  }

  public Optional<Limit> limit() {
    return Optional.ofNullable(limit);
  }

  /** A named limit, and how long a stage keeps its place under it. */
  public record Limit(String name, Lifetime lifetime) {}
}
