package dev.modelberth.submission;

import java.time.Instant;
import java.util.Optional;

/** A submission as the registry had it when it was read. Hosts don't implement this interface. */
public interface StoredSubmission {
  /** Lower case, at most 32 characters, ending in {@code _v} and the version. */
  String id();

  Submission submission();

  Instant created();

  SubmissionStatus status();

  /** When it took its status. */
  Instant statusSince();

  /** Whether automatic actions leave it alone. */
  boolean isProtected();

  /** Why the host's policy keeps it off the ranking. It is deployed and rated all the same. */
  Optional<String> ineligibleReason();

  /** The name of the pipeline that ran it last, if any has. */
  Optional<String> pipeline();
}
