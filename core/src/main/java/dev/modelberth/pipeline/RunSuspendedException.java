package dev.modelberth.pipeline;

import org.jspecify.annotations.Nullable;

/** The wait for a run ended before the run did. Nothing is lost: the run can be resumed. */
public final class RunSuspendedException extends RuntimeException {
  public RunSuspendedException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
