package dev.modelberth.submission;

/** A submission was not taken: the policy refused it, or its idempotency key belongs to another. */
public final class SubmissionRefusedException extends IllegalArgumentException {
  public SubmissionRefusedException(Submission submission, String reason) {
    super(submission + " is refused: " + reason);
  }
}
