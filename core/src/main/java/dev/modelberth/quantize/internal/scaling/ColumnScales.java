package dev.modelberth.quantize.internal.scaling;

import java.util.Arrays;

/**
 * Measures how large each column of a matrix is, once its rows are made equally large.
 *
 * <p>This is Sinkhorn's alternation of row and column scaling in one pass: each row is sized
 * against the columns as measured so far, so no row has to be kept.
 */
final class ColumnScales {
  private static final int ROWS_PER_ROUND = 32;
  private static final int PARTIAL_SUMS = 4;

  /** No column is rescaled by more than this, so that F16 activations keep their range. */
  private static final float MOST = 8;

  private final float[] sums;
  private final float[] fourthPowers;
  private final float[] inverses;
  private int rows;

  ColumnScales(int columns) {
    sums = new float[columns];
    fourthPowers = new float[columns];
    inverses = new float[columns];
    Arrays.fill(inverses, 1);
  }

  /** Takes a row, whose length is a multiple of four. */
  void add(float[] row) {
    float size = size(row);
    // A row of zeros says nothing, and one with NaN is refused when its turn comes.
    if (!(size >= Float.MIN_NORMAL && size <= Float.MAX_VALUE)) {
      return;
    }
    addSquares(sums, row, 1 / size);
    addFourthPowers(fourthPowers, row, 1 / size);
    if (++rows % ROWS_PER_ROUND == 0) {
      startRound();
    }
  }

  /** Each column's root mean square, with a median of 1. */
  float[] factors() {
    return roots(sums);
  }

  /** Each column's 4-norm, with a median of 1. It is nearer to the extremes that set a scale. */
  float[] peaks() {
    float[] squares = new float[sums.length];
    for (int j = 0; j < squares.length; j++) {
      squares[j] = (float) Math.sqrt(fourthPowers[j]);
    }
    return roots(squares);
  }

  private static float[] roots(float[] sums) {
    float[] factors = sums.clone();
    Arrays.sort(factors);
    float median = factors[factors.length / 2];
    for (int j = 0; j < factors.length; j++) {
      float factor = median > 0 ? (float) Math.sqrt(sums[j] / median) : 1;
      factors[j] = Math.max(1 / MOST, Math.min(MOST, factor));
    }
    return factors;
  }

  private float size(float[] row) {
    float a = 0;
    float b = 0;
    float c = 0;
    float d = 0;
    for (int j = 0; j < row.length; j += PARTIAL_SUMS) {
      a += row[j] * row[j] * inverses[j];
      b += row[j + 1] * row[j + 1] * inverses[j + 1];
      c += row[j + 2] * row[j + 2] * inverses[j + 2];
      d += row[j + 3] * row[j + 3] * inverses[j + 3];
    }
    return (a + b + c + d) / row.length;
  }

  private static void addSquares(float[] sums, float[] row, float weight) {
    for (int j = 0; j < row.length; j++) {
      sums[j] += row[j] * row[j] * weight;
    }
  }

  private static void addFourthPowers(float[] sums, float[] row, float weight) {
    for (int j = 0; j < row.length; j++) {
      float square = row[j] * row[j] * weight;
      sums[j] += square * square;
    }
  }

  private void startRound() {
    // Rows were made of size 1, so the sum for a typical column is about their count.
    float typical = rows;
    float floor = typical / (MOST * MOST);
    for (int j = 0; j < sums.length; j++) {
      inverses[j] = typical / (sums[j] + floor);
    }
  }
}
