package dev.modelberth.submission;

/** A submission's status does not allow what was asked. Nothing has changed. */
public final class WrongStatusException extends IllegalStateException {
  private final SubmissionStatus status;

  public WrongStatusException(String id, SubmissionStatus status, String action) {
    super("Can't " + action + " " + id + ": it is " + status + ".");
    this.status = status;
  }

  public SubmissionStatus status() {
    return status;
  }
}
