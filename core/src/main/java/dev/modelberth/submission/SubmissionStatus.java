package dev.modelberth.submission;

import java.util.List;
import java.util.Locale;

/**
 * Where a submission is in its life. {@link #toString} gives the lower-case form that is stored.
 */
public enum SubmissionStatus {
  /** Its run has not ended. */
  PENDING,
  /** It passed its pipeline, and serves. */
  DEPLOYED,
  /** Its run failed, was rejected or was cancelled. */
  FAILED,
  /** It no longer serves. Its deployment is stopped, and still defined. */
  INACTIVE,
  /** Its deployment is removed. */
  TORNDOWN;

  /** Reads a status in any letter case. */
  public static SubmissionStatus named(String name) {
    for (SubmissionStatus status : values()) {
      if (status.name().equalsIgnoreCase(name)) {
        return status;
      }
    }
    throw new IllegalArgumentException(
        "'" + name + "' is not a status. There are: " + List.of(values()) + ".");
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
