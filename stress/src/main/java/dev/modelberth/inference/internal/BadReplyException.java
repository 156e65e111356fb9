package dev.modelberth.inference.internal;

import dev.modelberth.inference.InferenceException.Kind;
import java.io.IOException;

/** A reply that is a failure. Its message completes a sentence that begins with the URL. */
public final class BadReplyException extends IOException {
  final Kind kind;
  final int status;

  public BadReplyException(Kind kind, String predicate) {
    this(kind, predicate, 0);
  }

  BadReplyException(Kind kind, String predicate, int status) {
    super(predicate);
    this.kind = kind;
    this.status = status;
  }
}
