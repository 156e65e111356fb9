package dev.modelberth.inference.internal;

import dev.modelberth.inference.InferenceException.Reason;
import java.io.IOException;

/** A reply that is a failure. Its message completes a sentence that begins with the URL. */
public final class BadReplyException extends IOException {
  final Reason reason;
  final int status;

  public BadReplyException(Reason reason, String predicate) {
    this(reason, predicate, 0);
  }

  BadReplyException(Reason reason, String predicate, int status) {
    super(predicate);
    this.reason = reason;
    this.status = status;
  }
}
