package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.nearest;

import dev.modelberth.source.internal.weights.LittleEndian;
import dev.modelberth.source.internal.weights.Minifloats;

/**
 * Q4_K: 256 four-bit levels, a six-bit scale and offset for each 32 of them, and an F16 unit for
 * the scales and another for the offsets.
 */
final class Q4kKernel extends TiledKernel {
  static final int BLOCK_BYTES = 144;

  private static final int LANES_PER_BLOCK = 8;
  private static final int SCALES_AT = 4;
  private static final int LEVELS_AT = 16;

  private final AffineFit fit = new AffineFit(tile);
  private final float[] factors = tile.perLane();
  private final int[] scaleUnits = new int[LANES_PER_BLOCK];
  private final int[] offsetUnits = new int[LANES_PER_BLOCK];
  private final byte[] levels = new byte[tile.capacity * Tile.BLOCK];

  Q4kKernel(int columns) {
    super(columns);
  }

  @Override
  int encodeTile(byte[] out, int start) {
    fit.run();
    int blocks = tile.lanes / LANES_PER_BLOCK;
    for (int block = 0; block < blocks; block++) {
      writeScales(block * LANES_PER_BLOCK, out, start + block * BLOCK_BYTES);
    }
    for (float[] weights : tile.weights) {
      AffineFit.round(weights, weights, fit.offsets, factors, tile.lanes);
    }
    tile.storeBytes(0, 0, levels, 0, Tile.BLOCK);
    for (int block = 0; block < blocks; block++) {
      writeLevels(block * 256, out, start + block * BLOCK_BYTES + LEVELS_AT);
    }
    return blocks * BLOCK_BYTES;
  }

  /** Also replaces the fitted offsets and the factors by those that a reader will see. */
  private void writeScales(int firstLane, byte[] out, int at) {
    float scaleUnit = toUnits(fit.scales, 1, firstLane, scaleUnits, out, at);
    // Where rounding shrank a scale, moving the offset keeps the central level in place. That gains
    // more than llama.cpp does from three times as many trials.
    for (int j = 0; j < LANES_PER_BLOCK; j++) {
      float lost = fit.scales[firstLane + j] - scaleUnit * scaleUnits[j];
      fit.offsets[firstLane + j] += fit.centres[firstLane + j] * lost;
    }
    float offsetUnit = toUnits(fit.offsets, -1, firstLane, offsetUnits, out, at + 2);
    for (int j = 0; j < LANES_PER_BLOCK; j++) {
      factors[firstLane + j] = Lanes.reciprocal(scaleUnit * scaleUnits[j]);
      fit.offsets[firstLane + j] = -offsetUnit * offsetUnits[j];
    }
    // The first four lanes have a byte each, whose top two bits they lend to the last four.
    for (int j = 0; j < 4; j++) {
      int lateScale = scaleUnits[j + 4];
      int lateOffset = offsetUnits[j + 4];
      out[at + SCALES_AT + j] = (byte) (scaleUnits[j] | lateScale >> 4 << 6);
      out[at + SCALES_AT + j + 4] = (byte) (offsetUnits[j] | lateOffset >> 4 << 6);
      out[at + SCALES_AT + j + 8] = (byte) ((lateScale & 0xF) | lateOffset << 4);
    }
  }

  /** Rounds a block's values to 0..63 units, writes the unit and returns it as stored. */
  private static float toUnits(
      float[] values, int sign, int firstLane, int[] units, byte[] out, int at) {
    float largest = 0;
    for (int j = 0; j < LANES_PER_BLOCK; j++) {
      largest = Math.max(largest, sign * values[firstLane + j]);
    }
    float unit = Minifloats.fromF16(putScale(out, at, largest / 63));
    float factor = sign * Lanes.reciprocal(unit);
    for (int j = 0; j < LANES_PER_BLOCK; j++) {
      units[j] = Math.max(0, Math.min(63, (int) nearest(factor * values[firstLane + j])));
    }
    return unit;
  }

  private void writeLevels(int first, byte[] out, int at) {
    for (int pair = 0; pair < LANES_PER_BLOCK / 2; pair++) {
      for (int j = 0; j < Tile.BLOCK; j += 8) {
        int from = first + 64 * pair + j;
        long both =
            LittleEndian.getLong(levels, from) | LittleEndian.getLong(levels, from + 32) << 4;
        LittleEndian.putLong(out, at + 32 * pair + j, both);
      }
    }
  }
}
