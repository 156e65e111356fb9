package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.clamp;
import static dev.modelberth.quantize.internal.kernels.Lanes.nearest;

import dev.modelberth.source.internal.weights.Minifloats;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Fits {@code weight = scale x level + offset} to each lane of a tile, with levels 0 to 15 and an
 * offset of at most 0. Like llama.cpp, it rounds with each of several trial scales, solves for the
 * best scale and offset given those levels, and weights errors by the lane's rms plus |weight|, or
 * by the calibrated importance where there is one.
 *
 * <p>In names, w is that importance, x the weight and l its level; each array is a sum over a lane.
 */
final class AffineFit {
  private static final int TRIALS_EACH_WAY = 3;
  private static final float TRIAL_STEP = 0.3f;
  private static final int CALIBRATED_TRIALS_EACH_WAY = 5;
  private static final float MIDDLE_LEVEL = 7.5f;

  final float[] scales;
  final float[] offsets;

  /** The level around which a lane's errors matter most. */
  final float[] centres;

  private final Tile tile;
  private final float[] max;
  private final float[] rms;
  private final float[] w;
  private final float[] wx;
  private final float[] wl;
  private final float[] wll;
  private final float[] wlx;
  private final float[] factors;
  private final float[] levels;
  private final float[] bestGain;

  AffineFit(Tile tile) {
    this.tile = tile;
    scales = tile.perLane();
    offsets = tile.perLane();
    centres = tile.perLane();
    max = tile.perLane();
    rms = tile.perLane();
    w = tile.perLane();
    wx = tile.perLane();
    wl = tile.perLane();
    wll = tile.perLane();
    wlx = tile.perLane();
    factors = tile.perLane();
    levels = tile.perLane();
    bestGain = tile.perLane();
  }

  /** Sets {@link #scales} and {@link #offsets} for the loaded tile. */
  void run() {
    int n = tile.lanes;
    float[][] importance = tile.importance;
    prepare(importance);
    int trials = importance == null ? TRIALS_EACH_WAY : CALIBRATED_TRIALS_EACH_WAY;
    for (int trial = -trials; trial <= trials; trial++) {
      spread(factors, max, offsets, 15 + TRIAL_STEP * trial, n);
      Arrays.fill(wl, 0);
      Arrays.fill(wll, 0);
      Arrays.fill(wlx, 0);
      for (int j = 0; j < Tile.BLOCK; j++) {
        float[] xs = tile.weights[j];
        round(levels, xs, offsets, factors, n);
        if (importance == null) {
          accumulate(xs, levels, rms, wl, wll, wlx, n);
        } else {
          accumulateCalibrated(xs, levels, importance[j], wl, wll, wlx, n);
        }
      }
      keepBetter(importance != null);
    }
  }

  private void prepare(float @Nullable [][] importance) {
    int n = tile.lanes;
    tile.ranges(0, Tile.BLOCK, offsets, max);
    for (int lane = 0; lane < n; lane++) {
      scales[lane] = Kernel.requireAtMost(max[lane] - offsets[lane], Minifloats.F16_MAX) / 15;
    }
    Arrays.fill(centres, MIDDLE_LEVEL);
    Arrays.fill(bestGain, 0);
    Arrays.fill(w, 0);
    Arrays.fill(wx, 0);
    if (importance != null) {
      for (int j = 0; j < Tile.BLOCK; j++) {
        addCalibrated(tile.weights[j], importance[j], w, wx, n);
      }
      return;
    }
    Arrays.fill(rms, 0);
    for (float[] xs : tile.weights) {
      addSquares(rms, xs, n);
    }
    for (int lane = 0; lane < n; lane++) {
      rms[lane] = (float) Math.sqrt(rms[lane] / Tile.BLOCK);
    }
    for (float[] xs : tile.weights) {
      addImportance(xs, rms, w, wx, n);
    }
  }

  private static void addCalibrated(float[] xs, float[] importance, float[] w, float[] wx, int n) {
    for (int i = 0; i < n; i++) {
      w[i] += importance[i];
      wx[i] += importance[i] * xs[i];
    }
  }

  private static void addSquares(float[] sums, float[] xs, int n) {
    for (int i = 0; i < n; i++) {
      sums[i] += xs[i] * xs[i];
    }
  }

  private static void addImportance(float[] xs, float[] rms, float[] w, float[] wx, int n) {
    for (int i = 0; i < n; i++) {
      float x = xs[i];
      float importance = rms[i] + Math.abs(x);
      w[i] += importance;
      wx[i] += importance * x;
    }
  }

  private static void spread(float[] factors, float[] max, float[] min, float steps, int n) {
    for (int i = 0; i < n; i++) {
      // The tiny term keeps a lane of zeros from dividing by 0.
      factors[i] = steps / (max[i] - min[i] + 1e-30f);
    }
  }

  /** Sets each level to the nearest of 0 to 15 for (x - offset) x factor. */
  static void round(float[] levels, float[] xs, float[] offsets, float[] factors, int n) {
    for (int i = 0; i < n; i++) {
      levels[i] = clamp(nearest((xs[i] - offsets[i]) * factors[i]), 0, 15);
    }
  }

  private static void accumulate(
      float[] xs, float[] levels, float[] rms, float[] wl, float[] wll, float[] wlx, int n) {
    for (int i = 0; i < n; i++) {
      float x = xs[i];
      float level = levels[i];
      float weighted = (rms[i] + Math.abs(x)) * level;
      wl[i] += weighted;
      wll[i] += weighted * level;
      wlx[i] += weighted * x;
    }
  }

  private static void accumulateCalibrated(
      float[] xs, float[] levels, float[] importance, float[] wl, float[] wll, float[] wlx, int n) {
    for (int i = 0; i < n; i++) {
      float level = levels[i];
      float weighted = importance[i] * level;
      wl[i] += weighted;
      wll[i] += weighted * level;
      wlx[i] += weighted * xs[i];
    }
  }

  /** A least-squares fit removes scale x wlx + offset x wx from the error of storing zeros. */
  private void keepBetter(boolean calibrated) {
    for (int i = 0; i < tile.lanes; i++) {
      float determinant = w[i] * wll[i] - wl[i] * wl[i];
      // Below this the levels are all alike, and only rounding noise is left.
      if (!(determinant > 1e-4f * w[i] * wll[i])) {
        continue;
      }
      float scale = (w[i] * wlx[i] - wx[i] * wl[i]) / determinant;
      float offset = (wll[i] * wx[i] - wl[i] * wlx[i]) / determinant;
      if (offset > 0) {
        offset = 0;
        scale = wlx[i] / wll[i];
      }
      float gain = scale * wlx[i] + offset * wx[i];
      if (gain > bestGain[i]) {
        bestGain[i] = gain;
        scales[i] = scale;
        offsets[i] = offset;
        centres[i] = calibrated ? wl[i] / w[i] : MIDDLE_LEVEL;
      }
    }
  }
}
