package dev.modelberth.quantize.internal.kernels;

import java.util.Arrays;

/**
 * Finds the scales with the least calibrated error, for levels that lie around zero. It rounds with
 * each of several trial scales, of which some clip the extreme weight, and solves for the best
 * scale given those levels.
 *
 * <p>In names, h is the importance, x the weight and l its level.
 */
final class ScaleSearch {
  private static final int TRIALS = 13;

  /**
   * The first trial leaves an eighth of the levels unused, which can suit the important weights.
   */
  private static final float FIRST_STRETCH = 0.875f;

  /** How many levels past the lowest the last trial puts the extreme weight. */
  private static final float MOST_CLIPPED = 2;

  private final Tile tile;
  private final int zero;
  private final float[] inverses;
  private final float[] factors;
  private final float[] hlx;
  private final float[] hll;
  private final float[] bestGain;

  /** For the levels from {@code -zero} to {@code zero - 1}. */
  ScaleSearch(Tile tile, int zero) {
    this.tile = tile;
    this.zero = zero;
    inverses = tile.perLane();
    factors = tile.perLane();
    hlx = tile.perLane();
    hll = tile.perLane();
    bestGain = tile.perLane();
  }

  /**
   * Replaces each lane's scale by a better one, if the tile is calibrated.
   *
   * @param from the first of the weights in each lane that the scale is for
   * @param lanesPerScale how many neighbouring lanes have one scale; the first of them gets the
   *     result
   */
  void improve(float[] scales, int from, int to, int lanesPerScale) {
    float[][] importance = tile.importance;
    if (importance == null) {
      return;
    }
    int n = tile.lanes;
    for (int lane = 0; lane < n; lane++) {
      inverses[lane] = Lanes.reciprocal(scales[lane]);
    }
    Arrays.fill(bestGain, 0);
    float step = (1 + MOST_CLIPPED / zero - FIRST_STRETCH) / (TRIALS - 1);
    for (int trial = 0; trial < TRIALS; trial++) {
      Lanes.scale(factors, inverses, FIRST_STRETCH + step * trial, n);
      Arrays.fill(hlx, 0);
      Arrays.fill(hll, 0);
      for (int j = from; j < to; j++) {
        accumulate(tile.weights[j], importance[j], factors, zero, hlx, hll, n);
      }
      keepBetter(scales, lanesPerScale);
    }
  }

  private static void accumulate(
      float[] xs, float[] hs, float[] factors, int zero, float[] hlx, float[] hll, int n) {
    float lowest = -zero;
    float highest = zero - 1;
    for (int i = 0; i < n; i++) {
      float x = xs[i];
      float level = Lanes.clamp(Lanes.nearest(x * factors[i]), lowest, highest);
      float weighted = hs[i] * level;
      hlx[i] += weighted * x;
      hll[i] += weighted * level;
    }
  }

  /** The least-squares scale is lx / ll, and it removes lx^2 / ll from the error. */
  private void keepBetter(float[] scales, int lanesPerScale) {
    for (int first = 0; first < tile.lanes; first += lanesPerScale) {
      float lx = hlx[first];
      float ll = hll[first];
      for (int lane = first + 1; lane < first + lanesPerScale; lane++) {
        lx += hlx[lane];
        ll += hll[lane];
      }
      float scale = lx / ll;
      float gain = scale * lx;
      if (gain > bestGain[first]) {
        bestGain[first] = gain;
        scales[first] = scale;
      }
    }
  }
}
