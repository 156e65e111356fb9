package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.ROUNDER;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.BYTES;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.ROUNDER_BITS;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.even;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.odd;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.weights;

import dev.modelberth.source.internal.weights.LittleEndian;
import dev.modelberth.source.internal.weights.Minifloats;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorOperators;

/** {@link Q4Kernel}'s Q4_0 on the Vector API. */
final class VectorQ4Kernel implements Kernel {
  private static final int BLOCK_BYTES = 18;

  private final short[] above;
  private final short[] below;
  private final float[] factors;
  private final byte[] levels;

  VectorQ4Kernel(int columns) {
    factors = new float[columns / Tile.BLOCK];
    above = new short[factors.length];
    below = new short[factors.length];
    levels = new byte[columns];
  }

  @Override
  public void encode(Rows rows, byte[] out, byte[] scales) {
    for (int row = 0; row < rows.count(); row++) {
      int from = row * factors.length * 2 * BYTES;
      int to = row * factors.length * BLOCK_BYTES;
      findRanges(rows.data(), from);
      writeScales(rows.data(), from, out, to);
      findLevels(rows.data(), from);
      pack(out, to);
    }
  }

  /** As signed integers, positive weights keep their order and lie above all negative ones. */
  private void findRanges(byte[] data, int from) {
    for (int block = 0; block < factors.length; block++) {
      ShortVector low = weights(data, from + block * 2 * BYTES);
      ShortVector high = weights(data, from + block * 2 * BYTES + BYTES);
      above[block] = low.max(high).reduceLanes(VectorOperators.MAX);
      below[block] =
          low.add(Short.MIN_VALUE).max(high.add(Short.MIN_VALUE)).reduceLanes(VectorOperators.MAX);
    }
  }

  private void writeScales(byte[] data, int from, byte[] out, int to) {
    for (int block = 0; block < factors.length; block++) {
      int magnitude = Math.max(above[block], below[block]);
      int extreme = magnitude | ((above[block] - below[block]) >> 31 & 0x8000);
      if (above[block] == below[block] || magnitude == 0) {
        extreme = firstOf(magnitude, data, from + block * 2 * BYTES);
      }
      float scale = Minifloats.fromBf16(extreme) * -0.125f;
      TiledKernel.putScale(out, to + block * BLOCK_BYTES, scale);
      factors[block] = Lanes.reciprocal(scale);
    }
  }

  private static int firstOf(int magnitude, byte[] data, int from) {
    int at = from;
    while ((LittleEndian.getUnsignedShort(data, at) & Short.MAX_VALUE) != magnitude) {
      at += Short.BYTES;
    }
    return magnitude == 0 ? 0 : LittleEndian.getUnsignedShort(data, at);
  }

  private void findLevels(byte[] data, int from) {
    for (int half = 0; half < 2 * factors.length; half++) {
      IntVector pairs = VectorKernels.pairs(data, from + half * BYTES);
      float factor = factors[half >> 1];
      VectorKernels.interleave(
          round(even(pairs).mul(factor)), round(odd(pairs).mul(factor)), levels, 16 * half);
    }
  }

  private static IntVector round(FloatVector scaled) {
    FloatVector values = scaled.add(8.5f);
    FloatVector nearest = values.add(ROUNDER);
    FloatVector rest = values.sub(nearest.sub(ROUNDER));
    return nearest.add(rest.sub(Q4Kernel.ALMOST_HALF)).reinterpretAsInts().min(ROUNDER_BITS + 15);
  }

  private void pack(byte[] out, int to) {
    for (int block = 0; block < factors.length; block++) {
      int from = block * Tile.BLOCK;
      int at = to + block * BLOCK_BYTES + 2;
      LittleEndian.putLong(out, at, nibbles(from));
      LittleEndian.putLong(out, at + Long.BYTES, nibbles(from + Long.BYTES));
    }
  }

  private long nibbles(int from) {
    return LittleEndian.getLong(levels, from) | LittleEndian.getLong(levels, from + 16) << 4;
  }
}
