package dev.modelberth.submission;

import java.time.Instant;

/**
 * One line of a submission's history: its status and protection from that time on.
 *
 * @param actor who made the change: a name that the host gave, or {@code pipeline} or {@code
 *     maintain}
 */
public record StatusChange(
    Instant time, SubmissionStatus status, boolean isProtected, String actor, String reason) {}
