package dev.modelberth.source;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;

/** A stream over a range of a file, which ends exactly at the range's end. */
abstract class RangeStream extends InputStream {
  private final long end;
  private long next;

  RangeStream(long offset, long length) {
    this.next = offset;
    this.end = offset + length;
  }

  static void checkRange(ModelFile file, long offset, long length) {
    if (offset < 0 || length < 0 || offset > file.size() - length) {
      throw new IllegalArgumentException(
          "%s has %d bytes, so %d can't be read from offset %d."
              .formatted(file.name(), file.size(), length, offset));
    }
  }

  /** Reads between 1 and {@code count} bytes at a position in the file, or throws. */
  abstract int readAt(long position, byte[] bytes, int from, int count) throws IOException;

  @Override
  public final int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public final int read(byte[] bytes, int from, int count) throws IOException {
    Objects.checkFromIndexSize(from, count, bytes.length);
    if (count == 0) {
      return 0;
    }
    if (next == end) {
      return -1;
    }
    int read = readAt(next, bytes, from, (int) Math.min(count, end - next));
    next += read;
    return read;
  }
}
