package dev.modelberth.source.internal.weights;

/**
 * Rows that lie one after another in a file, in their own format. Kernels take them as they are.
 */
public record StoredRows(FloatFormat format, int columns, String file, long offset)
    implements TensorRows {
  @Override
  public FileRange range(int first, int count) {
    long rowBytes = (long) columns * format.bytes;
    return new FileRange(file, offset + first * rowBytes, count * rowBytes);
  }

  @Override
  public void decode(FileRange.Fetched stored, int first, int count, float[][] rows) {
    int at = stored.indexOf(range(first, count).offset());
    for (int r = 0; r < count; r++) {
      format.decode(stored.bytes(), at + r * columns * format.bytes, rows[r]);
    }
  }
}
