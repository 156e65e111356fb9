package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.ROUNDER;

import dev.modelberth.source.internal.weights.LittleEndian;
import java.util.stream.IntStream;

/**
 * Q4_0 and Q5_0: an F16 scale that puts the block's extreme at the lowest level, then 32 levels.
 * Without calibration it gives the bytes that llama.cpp gives.
 */
final class Q4Kernel extends TiledKernel {
  /** Byte j holds weight j in its low half and weight j + 16 in its high half. */
  private static final int[] NIBBLE_ORDER =
      IntStream.range(0, Tile.BLOCK).map(nibble -> nibble / 2 + nibble % 2 * 16).toArray();

  private static final float ALMOST_HALF = Math.nextDown(0.5f);
  private static final long LOW_NIBBLES = 0x0F0F_0F0F_0F0F_0F0FL;
  private static final long LOW_BITS = 0x0101_0101_0101_0101L;

  /** Multiplying by this gathers the lowest bit of each byte into the top byte. */
  private static final long GATHER = 0x0102_0408_1020_4080L;

  private final boolean fifthBit;
  private final int zero;
  private final int blockBytes;
  private final float[] min = tile.perLane();
  private final float[] max = tile.perLane();
  private final float[] factors = tile.perLane();
  private final ScaleSearch search;
  private final byte[] levels;

  Q4Kernel(int columns, int bits) {
    super(columns);
    fifthBit = bits == 5;
    zero = 1 << (bits - 1);
    blockBytes = 2 + 4 * bits;
    search = new ScaleSearch(tile, zero);
    levels = new byte[fifthBit ? tile.capacity * Tile.BLOCK : 0];
  }

  @Override
  int encodeTile(byte[] out, int start) {
    tile.ranges(0, Tile.BLOCK, min, max);
    writeScales(out, start);
    for (float[] weights : tile.weights) {
      if (tile.importance == null) {
        roundTiesUp(weights, factors, zero, tile.lanes);
      } else {
        roundAndClip(weights, factors, zero, tile.lanes);
      }
    }
    if (fifthBit) {
      tile.storeBytes(0, 0, levels, 0, Tile.BLOCK);
      splitFifthBits(out, start);
    } else {
      tile.storeNibbles(NIBBLE_ORDER, 0, out, start + 2, blockBytes);
    }
    return tile.lanes * blockBytes;
  }

  private void writeScales(byte[] out, int start) {
    float step = -1f / zero;
    for (int lane = 0; lane < tile.lanes; lane++) {
      factors[lane] = tile.extreme(lane, 0, min[lane], max[lane]) * step;
    }
    search.improve(factors, 0, Tile.BLOCK, 1);
    for (int lane = 0; lane < tile.lanes; lane++) {
      float scale = factors[lane];
      putScale(out, start + lane * blockBytes, scale);
      factors[lane] = Lanes.reciprocal(scale);
    }
  }

  private static void roundTiesUp(float[] weights, float[] factors, int zero, int n) {
    float offset = zero + 0.5f;
    float highest = 2 * zero - 1;
    for (int i = 0; i < n; i++) {
      float value = weights[i] * factors[i] + offset;
      float near = value + ROUNDER;
      float floor = near + (value - (near - ROUNDER) - ALMOST_HALF) - ROUNDER;
      weights[i] = (floor + highest - Math.abs(floor - highest)) * 0.5f;
    }
  }

  /** A searched scale may leave weights beyond either end. */
  private static void roundAndClip(float[] weights, float[] factors, int zero, int n) {
    float offset = zero;
    float highest = 2 * zero - 1;
    for (int i = 0; i < n; i++) {
      weights[i] = Lanes.clamp(Lanes.nearest(weights[i] * factors[i]) + offset, 0, highest);
    }
  }

  private static byte fifthBits(long eightLevels) {
    return (byte) (((eightLevels >>> 4 & LOW_BITS) * GATHER) >>> 56);
  }

  private void splitFifthBits(byte[] out, int start) {
    for (int lane = 0; lane < tile.lanes; lane++) {
      int block = start + lane * blockBytes;
      for (int half = 0; half < 2; half++) {
        long low = LittleEndian.getLong(levels, lane * Tile.BLOCK + 8 * half);
        long high = LittleEndian.getLong(levels, lane * Tile.BLOCK + 8 * half + 16);
        out[block + 2 + half] = fifthBits(low);
        out[block + 4 + half] = fifthBits(high);
        LittleEndian.putLong(
            out, block + 6 + 8 * half, (low & LOW_NIBBLES) | (high & LOW_NIBBLES) << 4);
      }
    }
  }
}
