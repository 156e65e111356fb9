package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.ROUNDER;

/** Q8_0: an F16 scale and 32 signed bytes. It gives the bytes that llama.cpp gives. */
final class Q8Kernel extends TiledKernel {
  static final int BLOCK_BYTES = 34;

  /** Times a value, this is too small to move anything but an exact tie past the half. */
  private static final float TIE_BREAKER = 0x1.004p-24f;

  private static final long SIGN_BITS = 0x8080_8080_8080_8080L;

  private final float[] factors = tile.perLane();

  Q8Kernel(int columns) {
    super(columns);
  }

  @Override
  int encodeTile(byte[] out, int start) {
    tile.largestMagnitudes(factors);
    writeScales(factors, tile.lanes, out, start);
    for (float[] weights : tile.weights) {
      roundTiesAwayFromZero(weights, factors, tile.lanes);
    }
    tile.storeBytes(128, SIGN_BITS, out, start + 2, BLOCK_BYTES);
    return tile.lanes * BLOCK_BYTES;
  }

  /**
   * Writes the scales for these largest magnitudes, and replaces those by factors to round with.
   */
  private static void writeScales(float[] factors, int blocks, byte[] out, int start) {
    Lanes.divide(factors, 127, blocks);
    for (int block = 0; block < blocks; block++) {
      putScale(out, start + block * BLOCK_BYTES, factors[block]);
    }
    Lanes.invert(factors, blocks);
  }

  private static void roundTiesAwayFromZero(float[] weights, float[] factors, int n) {
    for (int i = 0; i < n; i++) {
      float value = weights[i] * factors[i];
      float even = value + ROUNDER;
      float rest = value - (even - ROUNDER);
      weights[i] = even + (rest + value * TIE_BREAKER) - ROUNDER;
    }
  }
}
