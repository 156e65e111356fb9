package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.quantize.internal.kernels.Kernel.UnusableWeight;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.LittleEndian;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;

/**
 * Decodes row-major weights into the columns of a {@link Tile}.
 *
 * <p>Only the transposition is scalar, and it moves 16-bit weights in pairs. They are widened by a
 * vectorised integer loop. Java 17 can't vectorise {@code intBitsToFloat}, so a bulk copy between
 * two views of one buffer does its job.
 */
final class Transposer {
  private static final int BLOCK_BYTES = Tile.BLOCK * Short.BYTES;
  private static final int BF16_BITS = 0xFFFF_0000;

  /** The sign, and F16's exponent and mantissa once they are shifted to a float's places. */
  private static final int F16_BITS = 0x8FFF_E000;

  private static final int F16_SHIFT = 3;
  private static final float F16_REBIAS = 0x1p112f;

  private final int[][] words;
  private final byte[] widened;
  private final FloatBuffer asFloats;

  Transposer(int capacity) {
    words = new int[4][capacity];
    widened = new byte[Float.BYTES * capacity];
    asFloats = ByteBuffer.wrap(widened).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
  }

  /** Sets {@code columns[j][lane]} to weight j of block {@code first + lane}. */
  void load(Rows rows, int first, int lanes, float[][] columns) {
    FloatFormat format = rows.format();
    if (format == FloatFormat.F32) {
      for (int j = 0; j < Tile.BLOCK; j++) {
        gatherF32(rows.data(), first * Tile.BLOCK + j, lanes, columns[j]);
      }
      return;
    }
    // Widened by shifts, F16's infinity would pass for a number.
    if (format == FloatFormat.F16 && first == 0 && !format.allFinite(rows.data(), rows.weights())) {
      throw new UnusableWeight();
    }
    int j = 0;
    while (j < Tile.BLOCK) {
      gatherPairs(rows.data(), first * BLOCK_BYTES + j * Short.BYTES, lanes);
      for (int[] word : words) {
        widen(word, Short.SIZE, format, lanes, columns[j++]);
        widen(word, 0, format, lanes, columns[j++]);
      }
    }
  }

  private static void gatherF32(byte[] data, int start, int lanes, float[] column) {
    for (int lane = 0; lane < lanes; lane++) {
      column[lane] = FloatFormat.F32.get(data, start + Tile.BLOCK * lane);
    }
  }

  private void gatherPairs(byte[] data, int start, int lanes) {
    int[] a = words[0];
    int[] b = words[1];
    int[] c = words[2];
    int[] d = words[3];
    for (int lane = 0; lane < lanes; lane++) {
      long low = LittleEndian.getLong(data, start + BLOCK_BYTES * lane);
      long high = LittleEndian.getLong(data, start + BLOCK_BYTES * lane + Long.BYTES);
      a[lane] = (int) low;
      b[lane] = (int) (low >>> 32);
      c[lane] = (int) high;
      d[lane] = (int) (high >>> 32);
    }
  }

  private void widen(int[] word, int left, FloatFormat format, int lanes, float[] column) {
    boolean f16 = format == FloatFormat.F16;
    shift(word, left, f16 ? F16_SHIFT : 0, f16 ? F16_BITS : BF16_BITS, lanes, widened);
    asFloats.get(0, column, 0, lanes);
    if (f16) {
      Lanes.scale(column, column, F16_REBIAS, lanes);
    }
  }

  private static void shift(int[] word, int left, int right, int mask, int lanes, byte[] out) {
    for (int lane = 0; lane < lanes; lane++) {
      LittleEndian.putInt(out, Integer.BYTES * lane, (word[lane] << left >> right) & mask);
    }
  }
}
