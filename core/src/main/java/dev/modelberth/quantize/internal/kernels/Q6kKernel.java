package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.clamp;
import static dev.modelberth.quantize.internal.kernels.Lanes.nearest;

import dev.modelberth.source.internal.weights.LittleEndian;
import dev.modelberth.source.internal.weights.Minifloats;
import java.util.Arrays;

/**
 * Q6_K: 256 six-bit levels, a signed byte of scale for each 16 of them, and an F16 scale for those.
 * Each 16 take the best of 7 trial scales, by error weighted with the square of the weight.
 * llama.cpp tries 19, but rounding the scale to a byte loses what the other 12 gain. Calibrated
 * rows go to a {@link ScaleSearch}.
 */
final class Q6kKernel extends TiledKernel {
  static final int BLOCK_BYTES = 210;

  private static final int LANES_PER_BLOCK = 8;
  private static final int GROUP = 16;
  private static final int TRIALS_EACH_WAY = 3;
  private static final float TRIAL_STEP = 0.3f;
  private static final float NEGLIGIBLE = 1e-15f;
  private static final int HIGH_BITS_AT = 128;
  private static final int SCALES_AT = 192;
  private static final int BLOCK_SCALE_AT = 208;
  private static final long LOW_NIBBLES = 0x0F0F_0F0F_0F0F_0F0FL;
  private static final long BITS_4_AND_5 = 0x3030_3030_3030_3030L;

  /** For the two groups of each lane: first the fitted scale, then the factor to round with. */
  private final float[][] scales = {tile.perLane(), tile.perLane()};

  private final float[] min = tile.perLane();
  private final float[] max = tile.perLane();
  private final float[] unitFactors = tile.perLane();
  private final float[] factors = tile.perLane();
  private final float[] sumLx = tile.perLane();
  private final float[] sumLl = tile.perLane();
  private final float[] bestGain = tile.perLane();
  private final ScaleSearch search = new ScaleSearch(tile, 32);
  private final byte[] levels = new byte[tile.capacity * Tile.BLOCK];

  Q6kKernel(int columns) {
    super(columns);
  }

  @Override
  int encodeTile(byte[] out, int start) {
    fit(0, scales[0]);
    fit(GROUP, scales[1]);
    int blocks = tile.lanes / LANES_PER_BLOCK;
    for (int block = 0; block < blocks; block++) {
      writeScales(block * LANES_PER_BLOCK, out, start + block * BLOCK_BYTES);
    }
    for (int j = 0; j < Tile.BLOCK; j++) {
      Lanes.round(tile.weights[j], tile.weights[j], scales[j / GROUP], -32, 31, tile.lanes);
    }
    tile.storeBytes(32, 0, levels, 0, Tile.BLOCK);
    for (int block = 0; block < blocks; block++) {
      writeLevels(block * 256, out, start + block * BLOCK_BYTES);
    }
    return blocks * BLOCK_BYTES;
  }

  private void fit(int from, float[] best) {
    tile.ranges(from, from + GROUP, min, max);
    for (int lane = 0; lane < tile.lanes; lane++) {
      float extreme = tile.extreme(lane, from, min[lane], max[lane]);
      Kernel.requireAtMost(extreme, Minifloats.F16_MAX);
      unitFactors[lane] = Math.abs(extreme) < NEGLIGIBLE ? 0 : -1 / extreme;
      best[lane] = extreme / -32;
    }
    if (tile.importance != null) {
      search.improve(best, from, from + GROUP, 1);
      return;
    }
    Arrays.fill(best, 0);
    Arrays.fill(bestGain, 0);
    for (int trial = -TRIALS_EACH_WAY; trial <= TRIALS_EACH_WAY; trial++) {
      Lanes.scale(factors, unitFactors, 32 + TRIAL_STEP * trial, tile.lanes);
      Arrays.fill(sumLx, 0);
      Arrays.fill(sumLl, 0);
      for (int j = from; j < from + GROUP; j++) {
        accumulate(tile.weights[j], factors, sumLx, sumLl, tile.lanes);
      }
      keepBetter(best);
    }
  }

  private static void accumulate(float[] xs, float[] factors, float[] lx, float[] ll, int n) {
    for (int i = 0; i < n; i++) {
      float x = xs[i];
      float weighted = x * clamp(nearest(x * factors[i]), -32, 31);
      lx[i] += weighted * (x * x);
      ll[i] += weighted * weighted;
    }
  }

  /** The least-squares scale is lx / ll, and it removes lx^2 / ll from the error. */
  private void keepBetter(float[] best) {
    for (int lane = 0; lane < tile.lanes; lane++) {
      float scale = sumLx[lane] / sumLl[lane];
      float gain = scale * sumLx[lane];
      if (gain > bestGain[lane] && sumLl[lane] > 0) {
        bestGain[lane] = gain;
        best[lane] = scale;
      }
    }
  }

  private void writeScales(int firstLane, byte[] out, int at) {
    float extreme = 0;
    for (int group = 0; group < 2 * LANES_PER_BLOCK; group++) {
      float scale = scales[group % 2][firstLane + group / 2];
      extreme = Math.abs(scale) > Math.abs(extreme) ? scale : extreme;
    }
    float factor = Math.abs(extreme) < NEGLIGIBLE ? 0 : -128 / extreme;
    float unit = Minifloats.fromF16(putScale(out, at + BLOCK_SCALE_AT, Lanes.reciprocal(factor)));
    for (int group = 0; group < 2 * LANES_PER_BLOCK; group++) {
      float[] half = scales[group % 2];
      int lane = firstLane + group / 2;
      int units = Math.min(127, (int) nearest(factor * half[lane]));
      out[at + SCALES_AT + group] = (byte) units;
      half[lane] = Lanes.reciprocal(unit * units);
    }
  }

  private void writeLevels(int first, byte[] out, int at) {
    for (int half = 0; half < 2; half++) {
      for (int j = 0; j < 32; j += 8) {
        int from = first + 128 * half + j;
        long a = LittleEndian.getLong(levels, from);
        long b = LittleEndian.getLong(levels, from + 32);
        long c = LittleEndian.getLong(levels, from + 64);
        long d = LittleEndian.getLong(levels, from + 96);
        LittleEndian.putLong(out, at + 64 * half + j, (a & LOW_NIBBLES) | (c & LOW_NIBBLES) << 4);
        LittleEndian.putLong(
            out, at + 64 * half + j + 32, (b & LOW_NIBBLES) | (d & LOW_NIBBLES) << 4);
        LittleEndian.putLong(
            out,
            at + HIGH_BITS_AT + 32 * half + j,
            (a & BITS_4_AND_5) >>> 4
                | (b & BITS_4_AND_5) >>> 2
                | (c & BITS_4_AND_5)
                | (d & BITS_4_AND_5) << 2);
      }
    }
  }
}
