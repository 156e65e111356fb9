package dev.modelberth.pipeline;

import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/**
 * How a stage ended.
 *
 * @param duration from the start of its first attempt on the host that ended it
 * @param reason why it was skipped, rejected, failed or cancelled, or else an empty string
 */
public record StageResult(
    String name, Outcome outcome, Instant started, Duration duration, String reason) {
  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%s %s in %.2f s%s",
        name,
        outcome.name().toLowerCase(Locale.ROOT),
        duration.toNanos() / 1e9,
        reason.isEmpty() ? "" : ": " + reason);
  }

  /** The ways a stage ends. */
  public enum Outcome {
    SUCCEEDED,
    /** Its result was already there. */
    REUSED,
    /** It did not apply, and has no result. */
    SKIPPED,
    REJECTED,
    FAILED,
    CANCELLED
  }
}
