package dev.modelberth.source.internal.weights;

import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.ReadFailures;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** Consecutive bytes of one of a snapshot's files. */
public record FileRange(String file, long offset, long length) {
  /**
   * Bytes in memory.
   *
   * @param start the offset in the file that the array's first byte stands for
   */
  @SuppressWarnings("ArrayRecordComponent") // A view of a reused buffer, never compared.
  public record Fetched(byte[] bytes, long start) {
    public int indexOf(long offset) {
      return Math.toIntExact(offset - start);
    }
  }

  /** Reads the range into the start of {@code buffer}, or of a new one if that is too small. */
  public Fetched fetch(ModelSnapshot snapshot, byte[] buffer) {
    int count = Math.toIntExact(length);
    byte[] bytes = buffer.length >= count ? buffer : new byte[count];
    try (InputStream in = snapshot.open(file, offset, length)) {
      if (in.readNBytes(bytes, 0, count) < count) {
        throw new EOFException("it ends before byte " + (offset + length));
      }
      return new Fetched(bytes, offset);
    } catch (IOException e) {
      throw ReadFailures.reading(snapshot.repository(), file, e);
    }
  }
}
