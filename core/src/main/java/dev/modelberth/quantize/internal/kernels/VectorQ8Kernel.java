package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.ROUNDER;
import static dev.modelberth.quantize.internal.kernels.Q8Kernel.BLOCK_BYTES;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.BYTES;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.even;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.odd;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.weights;

import dev.modelberth.source.internal.weights.Minifloats;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;

/** {@link Q8Kernel} on the Vector API. */
final class VectorQ8Kernel implements Kernel {
  private final float[] factors;

  VectorQ8Kernel(int columns) {
    factors = new float[columns / Tile.BLOCK];
  }

  @Override
  public void encode(Rows rows, byte[] out, byte[] scales) {
    for (int row = 0; row < rows.count(); row++) {
      int from = row * factors.length * 2 * BYTES;
      int to = row * factors.length * BLOCK_BYTES;
      findLargest(rows.data(), from);
      Q8Kernel.writeScales(factors, factors.length, out, to);
      writeLevels(rows.data(), from, out, to);
    }
  }

  private void findLargest(byte[] data, int from) {
    for (int block = 0; block < factors.length; block++) {
      int at = from + block * 2 * BYTES;
      int largest =
          weights(data, at)
              .and(Short.MAX_VALUE)
              .max(weights(data, at + BYTES).and(Short.MAX_VALUE))
              .reduceLanes(VectorOperators.MAX);
      factors[block] = Minifloats.fromBf16(largest);
    }
  }

  private void writeLevels(byte[] data, int from, byte[] out, int to) {
    for (int half = 0; half < 2 * factors.length; half++) {
      int block = half >> 1;
      IntVector pairs = VectorKernels.pairs(data, from + half * BYTES);
      VectorKernels.interleave(
          round(even(pairs).mul(factors[block])),
          round(odd(pairs).mul(factors[block])),
          out,
          to + 2 * (block + 1) + 16 * half);
    }
  }

  private static IntVector round(FloatVector values) {
    FloatVector nearest = values.add(ROUNDER);
    FloatVector rest = values.sub(nearest.sub(ROUNDER));
    return nearest.add(rest.add(values.mul(Q8Kernel.TIE_BREAKER))).reinterpretAsInts();
  }
}
