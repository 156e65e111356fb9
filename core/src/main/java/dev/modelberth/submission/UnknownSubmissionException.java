package dev.modelberth.submission;

/** No submission has that id. */
public final class UnknownSubmissionException extends IllegalArgumentException {
  public UnknownSubmissionException(String id) {
    super("There is no submission " + id + ".");
  }
}
