package dev.modelberth.source.internal.weights;

/**
 * Rows of 8-bit floats.
 *
 * @param exponents whether they are E8M0, which stands for a power of two, and not E4M3
 */
record ByteRows(boolean exponents, int columns, String file, long offset) implements TensorRows {
  private static final float[] E4M3 = new float[256];
  private static final float[] E8M0 = new float[256];

  static {
    for (int bits = 0; bits < 256; bits++) {
      E4M3[bits] = Minifloats.fromE4m3(bits);
      E8M0[bits] = bits == 255 ? Float.NaN : Math.scalb(1f, bits - 127);
    }
  }

  @Override
  public FloatFormat format() {
    return FloatFormat.F32;
  }

  @Override
  public FileRange range(int first, int count) {
    return new FileRange(file, offset + (long) first * columns, (long) count * columns);
  }

  @Override
  public void decode(FileRange.Fetched stored, int first, int count, float[][] rows) {
    float[] values = exponents ? E8M0 : E4M3;
    byte[] bytes = stored.bytes();
    int at = stored.indexOf(range(first, count).offset());
    for (int r = 0; r < count; r++, at += columns) {
      float[] row = rows[r];
      for (int j = 0; j < row.length; j++) {
        row[j] = values[bytes[at + j] & 0xFF];
      }
    }
  }
}
