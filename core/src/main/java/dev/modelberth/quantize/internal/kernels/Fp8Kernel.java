package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.Minifloats;

/** Encodes {@link Fp8}. */
final class Fp8Kernel implements Kernel {
  private final float[] row;

  Fp8Kernel(int columns) {
    row = new float[columns];
  }

  @Override
  public void encode(Rows rows, byte[] out, byte[] scales) {
    FloatFormat format = rows.format();
    for (int r = 0; r < rows.count(); r++) {
      format.decode(rows.data(), r * row.length * format.bytes, row);
      float largest = Kernel.requireAtMost(largestMagnitude(), Float.MAX_VALUE);
      float scale = format.storedScale(largest / Minifloats.E4M3_MAX);
      format.put(scales, r, scale);
      encodeRow(scale, out, r * row.length);
    }
  }

  private float largestMagnitude() {

    int largest = 0;
    for (float weight : row) {
      largest = Math.max(largest, Minifloats.magnitudeBits(weight));
    }
    return Float.intBitsToFloat(largest);
  }

  private void encodeRow(float scale, byte[] out, int start) {
    for (int i = 0; i < row.length; i++) {
      row[i] /= scale;
    }
    for (int i = 0; i < row.length; i++) {
      out[start + i] = (byte) Minifloats.toE4m3(row[i]);
    }
  }
}
