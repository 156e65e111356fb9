package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.clamp;
import static dev.modelberth.quantize.internal.kernels.Lanes.nearest;

import dev.modelberth.source.internal.weights.Minifloats;
import java.util.stream.IntStream;

/** Encodes {@link PackedInt}. */
final class PackedIntKernel implements Kernel {
  private static final int[] NIBBLE_ORDER = IntStream.range(0, Tile.BLOCK).toArray();

  private final PackedInt rule;
  private final Tile tile;
  private final ScaleSearch search;
  private final float[] min;
  private final float[] max;
  private final float[] factors;

  PackedIntKernel(PackedInt rule, int columns) {
    this.rule = rule;
    tile = new Tile(columns);
    search = new ScaleSearch(tile, rule.zero());
    min = tile.perLane();
    max = tile.perLane();
    factors = tile.perLane();
  }

  @Override
  public void encode(Rows rows, byte[] out, byte[] scales) {
    int laneBytes = Tile.BLOCK * rule.bits() / 8;
    for (int block = 0; block < rows.weights() / Tile.BLOCK; block += tile.lanes) {
      tile.load(rows, block);

      tile.ranges(0, Tile.BLOCK, min, max);
      findScales();
      writeScales(rows, block, scales);
      for (float[] weights : tile.weights) {
        round(weights, factors, rule.splitter(rows.format()), rule.zero(), tile.lanes);
      }
      if (rule.bits() == 4) {
        tile.storeNibbles(NIBBLE_ORDER, rule.zero(), out, block * laneBytes, laneBytes);
      } else {
        tile.storeBytes(rule.zero(), 0, out, block * laneBytes, laneBytes);
      }
    }
  }

  /** Leaves each group's scale in its first lane of {@link #factors}. */
  private void findScales() {
    int lanesPerGroup = rule.groupSize() / Tile.BLOCK;
    for (int first = 0; first < tile.lanes; first += lanesPerGroup) {
      float scale = scale(first, first + lanesPerGroup);
      for (int lane = first; lane < first + lanesPerGroup; lane++) {
        factors[lane] = scale;
      }
    }
    search.improve(factors, 0, Tile.BLOCK, lanesPerGroup);
  }

  /** Also replaces the scales by the factors to round with. */
  private void writeScales(Rows rows, int firstBlock, byte[] scales) {
    int lanesPerRow = rows.columns() / Tile.BLOCK;
    int lanesPerGroup = rule.groupSize() / Tile.BLOCK;
    int row = rows.first() + firstBlock / lanesPerRow;
    int group = firstBlock / lanesPerGroup;
    for (int rowStart = 0; rowStart < tile.lanes; rowStart += lanesPerRow, row++) {
      float rowFactor = rows.rescaling().row(row);
      for (int first = rowStart; first < rowStart + lanesPerRow; first += lanesPerGroup) {
        float scale = rows.format().storedScale(factors[first] * rowFactor);
        rows.format().put(scales, group++, scale);
        float factor = rowFactor / scale;
        for (int lane = first; lane < first + lanesPerGroup; lane++) {
          factors[lane] = factor;
        }
      }
    }
  }

  private float scale(int firstLane, int endLane) {
    int below = 0;
    int above = 0;
    for (int lane = firstLane; lane < endLane; lane++) {
      below = Math.max(below, Minifloats.magnitudeBits(min[lane]));
      above = Math.max(above, Minifloats.magnitudeBits(max[lane]));
    }
    return rule.scale(below, above);
  }

  private static void round(float[] weights, float[] factors, float splitter, int zero, int n) {
    float lowest = -zero;
    float highest = zero - 1;
    for (int i = 0; i < n; i++) {
      float quotient = weights[i] * factors[i];
      float spread = quotient * splitter;
      weights[i] = clamp(nearest(spread - (spread - quotient)), lowest, highest);
    }
  }
}
