package dev.modelberth.arena;

import org.jspecify.annotations.Nullable;

/** A file can't be read as votes. The message names the file and, where there is one, the line. */
public final class VoteFileException extends IllegalArgumentException {
  VoteFileException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
