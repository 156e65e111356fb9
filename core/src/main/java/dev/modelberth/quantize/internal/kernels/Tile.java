package dev.modelberth.quantize.internal.kernels;

import static java.lang.Float.floatToRawIntBits;
import static java.lang.Float.intBitsToFloat;

import dev.modelberth.source.internal.weights.LittleEndian;
import dev.modelberth.source.internal.weights.Minifloats;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Some hundreds of blocks of 32 weights, transposed: {@code weights[j][lane]} is weight j of block
 * {@code lane}.
 *
 * <p>Every format works block by block, and a loop over one block is too short for the JIT compiler
 * to vectorise. Here a loop runs across blocks, with nothing summed between lanes. C2 turns such a
 * loop into vector instructions with no JVM flags, and each lane's arithmetic keeps its order, so
 * the result is the same on every CPU.
 */
public final class Tile {
  public static final int BLOCK = 32;

  /** Enough lanes to hide a loop's start and end, few enough to stay in the L2 cache. */
  private static final int PREFERRED_LANES = 1024;

  final float[][] weights;
  final int capacity;

  /** The lanes in use. */
  int lanes;

  /** What an error in each of the weights costs, if the rows are calibrated. */
  float @Nullable [][] importance;

  private final Transposer transposer;
  private final PerColumn columnFactors;
  private final PerColumn columnImportance;
  private final float[][] words;

  /** A tile that holds whole rows of this width. */
  Tile(int columns) {
    capacity = Math.max(1, PREFERRED_LANES * BLOCK / columns) * (columns / BLOCK);
    weights = new float[BLOCK][capacity];
    words = new float[4][capacity];
    transposer = new Transposer(capacity);
    columnFactors = new PerColumn(capacity);
    columnImportance = new PerColumn(capacity);
  }

  /** An array of one value for each lane. */
  float[] perLane() {
    return new float[capacity];
  }

  /**
   * Takes as many blocks as fit, from block number {@code first} on, and rescales their columns.
   */
  void load(Rows rows, int first) {
    lanes = Math.min(capacity, rows.weights() / BLOCK - first);
    transposer.load(rows, first, lanes, weights);
    float[] columns = rows.rescaling().columns();
    if (columns != null) {
      float[][] factors = columnFactors.tiled(columns);
      for (int j = 0; j < BLOCK; j++) {
        Lanes.multiply(weights[j], factors[j], lanes);
      }
    }
    float[] costs = rows.rescaling().importance();
    importance = costs == null ? null : columnImportance.tiled(costs);
  }

  /** Rescales the rows that were loaded from block number {@code first} on. */
  void rescaleRows(Rows rows, int first) {
    if (rows.rescaling().rows() == null) {
      return;
    }
    int lanesPerRow = rows.columns() / BLOCK;
    float[] factors = words[0];
    for (int lane = 0; lane < lanes; lane += lanesPerRow) {
      float factor = rows.rescaling().row(rows.first() + (first + lane) / lanesPerRow);
      Arrays.fill(factors, lane, lane + lanesPerRow, factor);
    }
    for (float[] column : weights) {
      Lanes.multiply(column, factors, lanes);
    }
  }

  /** Finds each lane's largest magnitude, or NaN if it holds one. */
  void largestMagnitudes(float[] largest) {
    Arrays.fill(largest, 0);
    for (int j = 0; j < BLOCK; j += 2) {
      Lanes.raiseToMagnitudes(largest, weights[j], weights[j + 1], lanes);
    }
  }

  /** Finds the range of weights {@code from} to {@code to} in each lane, widened to hold 0. */
  void ranges(int from, int to, float[] min, float[] max) {
    Arrays.fill(min, 0);
    Arrays.fill(max, 0);
    for (int j = from; j < to; j += 2) {
      Lanes.lower(min, weights[j], weights[j + 1], lanes);
      Lanes.raise(max, weights[j], weights[j + 1], lanes);
    }
  }

  /** The end of a lane's range that is further from 0. As in llama.cpp, the first wins a tie. */
  float extreme(int lane, int from, float min, float max) {
    float balance = min + max;
    if (balance == 0) {
      int j = from;
      while (Math.abs(weights[j][lane]) != max) {
        j++;
      }
      return max == 0 ? 0 : weights[j][lane];
    }
    // The sign is a coin toss, so a branch on it would be mispredicted half of the time.
    int magnitude = Math.max(Minifloats.magnitudeBits(min), Minifloats.magnitudeBits(max));
    return intBitsToFloat(magnitude | (floatToRawIntBits(balance) & Integer.MIN_VALUE));
  }

  /**
   * Writes each lane's levels as 32 bytes.
   *
   * @param zero added to each level, to bring it into 0..255
   * @param flip bits to invert in every eight bytes
   * @param stride the distance in {@code out} from one lane to the next
   */
  void storeBytes(int zero, long flip, byte[] out, int start, int stride) {
    for (int j = 0; j < BLOCK; j += 8) {
      for (int word = 0; word < 4; word++) {
        int k = j + 2 * word;
        Lanes.packBytes(words[word], weights[k], weights[k + 1], zero, lanes);
      }
      storeWords(flip, out, start + j, stride);
    }
  }

  /**
   * Writes each lane's levels as 16 bytes.
   *
   * @param order which weight goes in each half byte, low half first
   * @param zero added to each level, to bring it into 0..15
   */
  void storeNibbles(int[] order, int zero, byte[] out, int start, int stride) {
    for (int j = 0; j < BLOCK; j += 16) {
      for (int word = 0; word < 4; word++) {
        int k = j + 4 * word;
        Lanes.packNibbles(
            words[word],
            weights[order[k]],
            weights[order[k + 1]],
            weights[order[k + 2]],
            weights[order[k + 3]],
            zero,
            lanes);
      }
      storeWords(0, out, start + j / 2, stride);
    }
  }

  private void storeWords(long flip, byte[] out, int start, int stride) {
    float[] a = words[0];
    float[] b = words[1];
    float[] c = words[2];
    float[] d = words[3];
    int count = lanes;
    for (int lane = 0; lane < count; lane++) {
      int low = Lanes.join(a[lane], b[lane]);
      int high = Lanes.join(c[lane], d[lane]);
      long eight = Integer.toUnsignedLong(low) | (long) high << 32;
      LittleEndian.putLong(out, start + stride * lane, eight ^ flip);
    }
  }
}
