package dev.modelberth;

import java.time.Instant;

/**
 * A run that is not getting on.
 *
 * @param stage the stage that it started last, or an empty string
 * @param since when that stage started, or else when the run was recorded
 * @param reason what is wrong, in a sentence
 */
public record StuckRun(String runId, String stage, Instant since, String reason) {
  @Override
  public String toString() {
    return runId + ": " + reason;
  }
}
