package dev.modelberth.chat;

import org.jspecify.annotations.Nullable;

/** No reply was produced. The message names the model and the cause. */
public final class ChatException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Why there was no reply. */
  public enum Reason {
    /** The deadline passed. */
    DEADLINE,
    /** The model failed too often just now, so it was not called. */
    BREAKER_OPEN,
    /** As many replies as the model is allowed were in progress, so it was not called. */
    BUSY,
    /** The server could not be reached, or answered with an error. */
    SERVER,
    /** No member of a blend replied. Each member's failure is a suppressed exception. */
    NO_MEMBER,
    /** The calling thread was interrupted, and still is. */
    INTERRUPTED,
    /** The chat was closed, or its model is no longer deployed. */
    CLOSED
  }

  private final Reason reason;

  public ChatException(Reason reason, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }
}
