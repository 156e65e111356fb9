package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.Lanes.clamp;
import static dev.modelberth.quantize.internal.kernels.Lanes.nearest;

import dev.modelberth.source.internal.weights.Minifloats;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Encodes {@link PackedInt}. */
final class PackedIntKernel implements Kernel {
  private static final int[] NIBBLE_ORDER = IntStream.range(0, Tile.BLOCK).toArray();

  private final PackedInt rule;
  private final Tile tile;
  private final Tile columnFactors;
  private final float[] min;
  private final float[] max;
  private final float[] factors;
  private float @Nullable [] repeated;

  PackedIntKernel(PackedInt rule, int columns) {
    this.rule = rule;
    tile = new Tile(columns);
    columnFactors = new Tile(columns);
    min = tile.perLane();
    max = tile.perLane();
    factors = tile.perLane();
  }

  @Override
  public void encode(Rows rows, byte[] out, byte[] scales) {
    int laneBytes = Tile.BLOCK * rule.bits() / 8;
    for (int block = 0; block < rows.weights() / Tile.BLOCK; block += tile.lanes) {
      tile.load(rows, block);
      rescale(rows.rescaling().columns());
      tile.ranges(0, Tile.BLOCK, min, max);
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

  private void rescale(float @Nullable [] perColumn) {
    if (perColumn == null) {
      return;
    }
    if (perColumn != repeated) {
      columnFactors.repeat(perColumn);
      repeated = perColumn;
    }
    for (int j = 0; j < Tile.BLOCK; j++) {
      Lanes.multiply(tile.weights[j], columnFactors.weights[j], tile.lanes);
    }
  }

  private void writeScales(Rows rows, int firstBlock, byte[] scales) {
    int lanesPerRow = rows.columns() / Tile.BLOCK;
    int lanesPerGroup = rule.groupSize() / Tile.BLOCK;
    int row = rows.first() + firstBlock / lanesPerRow;
    int group = firstBlock / lanesPerGroup;
    for (int rowStart = 0; rowStart < tile.lanes; rowStart += lanesPerRow, row++) {
      float rowFactor = rows.rescaling().row(row);
      for (int first = rowStart; first < rowStart + lanesPerRow; first += lanesPerGroup) {
        float scale = rows.format().storedScale(scale(first, first + lanesPerGroup) * rowFactor);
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
