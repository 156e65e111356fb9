package dev.modelberth.store;

import java.nio.ByteBuffer;

/** One object on its way into an {@link ArtifactStore}. Used by one thread at a time. */
public interface ObjectWriter extends AutoCloseable {
  /** How many bytes it {@linkplain ArtifactStore#resume took over}. Writing goes on after them. */
  default long resumedBytes() {
    return 0;
  }

  /** Appends all the remaining bytes. The caller may reuse the buffer when this returns. */
  void write(ByteBuffer bytes);

  /**
   * Makes the whole object visible in one step.
   *
   * @param sha256 the hash of all that was written, in hex, by which a store can learn the outcome
   *     of a request whose answer was lost; empty after bytes were taken over, since the caller
   *     then reads the object back
   */
  void finish(String sha256);

  /** Ends the writer, and leaves what it has stored to be resumed if it can. Never throws. */
  default void suspend() {
    close();
  }

  /** Drops the object unless it was finished. Never throws. */
  @Override
  void close();
}
