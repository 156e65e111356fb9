package dev.modelberth.inference;

import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A call to a model server gave no usable reply. The message never holds a secret. */
public final class InferenceException extends RuntimeException {
  /** Why a call failed. */
  public enum Reason {
    /** No connection could be made, so the server never saw the request. */
    UNREACHABLE,
    /** The deadline passed. */
    TIMEOUT,
    /** The connection broke, or a stream stopped before its end. */
    DISCONNECTED,
    /** HTTP 401 or 403. */
    UNAUTHORIZED,
    /** HTTP 429 or 503. */
    OVERLOADED,
    /** The server will not take this request: any other status from 300 to 499. */
    REJECTED,
    /** Any other status from 500 up, or an error inside a 200. */
    SERVER_ERROR,
    /** The reply is not what the protocol says. */
    MALFORMED,
    /** The reply passed the size limit and was cut off. */
    TOO_LARGE,
    /** The thread was interrupted, and still is, or the client was closed. */
    CANCELLED
  }

  private final Reason reason;
  private final int status;

  public InferenceException(Reason reason, String message) {
    this(reason, message, 0, null);
  }

  /** Takes 0 as the status of a call that got none. */
  public InferenceException(Reason reason, String message, int status, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
    this.status = status;
  }

  public Reason reason() {
    return reason;
  }

  /** The HTTP status, if that was the failure. */
  public OptionalInt status() {
    return status == 0 ? OptionalInt.empty() : OptionalInt.of(status);
  }

  /** Whether the same request may succeed later. */
  public boolean isTransient() {
    return switch (reason) {
      case UNREACHABLE, TIMEOUT, DISCONNECTED, OVERLOADED, SERVER_ERROR -> true;
      case UNAUTHORIZED, REJECTED, MALFORMED, TOO_LARGE, CANCELLED -> false;
    };
  }
}
