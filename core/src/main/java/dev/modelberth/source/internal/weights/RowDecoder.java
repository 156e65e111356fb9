package dev.modelberth.source.internal.weights;

import java.util.HashMap;
import java.util.Map;

/** Brings any tensor's rows into the form that kernels read. It belongs to one thread. */
public final class RowDecoder {
  /** Enough to share the work on them, few enough to stay in the cache. */
  private static final int ROWS_AT_ONCE = 32;

  private final Map<Integer, float[][]> scratch = new HashMap<>();
  private final Map<Integer, RowEncoder> encoders = new HashMap<>();
  private byte[] buffer = {};

  /** The rows in the source's format, from the start of an array that the next call may reuse. */
  public byte[] decode(TensorRows source, FileRange.Fetched stored, int first, int count) {
    int at = stored.indexOf(source.range(first, count).offset());
    if (source instanceof StoredRows && at == 0) {
      return stored.bytes();
    }
    int rowBytes = source.columns() * source.format().bytes;
    buffer = buffer.length >= count * rowBytes ? buffer : new byte[count * rowBytes];
    if (source instanceof StoredRows) {
      System.arraycopy(stored.bytes(), at, buffer, 0, count * rowBytes);
      return buffer;
    }
    float[][] rows = scratch.computeIfAbsent(source.columns(), n -> new float[ROWS_AT_ONCE][n]);
    RowEncoder encoder = encoders.computeIfAbsent(source.columns(), RowEncoder::new);
    for (int done = 0; done < count; done += ROWS_AT_ONCE) {
      int some = Math.min(ROWS_AT_ONCE, count - done);
      source.decode(stored, first + done, some, rows);
      for (int r = 0; r < some; r++) {
        encoder.encode(rows[r], source.format(), buffer, (done + r) * rowBytes);
      }
    }
    return buffer;
  }
}
