package dev.modelberth.stress;

import dev.modelberth.inference.InferenceException;

/**
 * The requests that failed for one cause.
 *
 * @param example the message of the first of them
 */
public record Failure(Cause cause, long count, String example) {
  /** The reasons of {@link InferenceException}, and one that only load has. */
  public enum Cause {
    UNREACHABLE,
    TIMEOUT,
    DISCONNECTED,
    UNAUTHORIZED,
    OVERLOADED,
    REJECTED,
    SERVER_ERROR,
    MALFORMED,
    TOO_LARGE,

    /** It came due, at a fixed rate, while the limit of requests in flight was reached. */
    UNSENT,
    /** The server kept answering with no text and no tokens. */
    EMPTY
  }
}
