package dev.modelberth.source.internal.adapter;

/**
 * Adds a product of two thin matrices to rows of weights. Each weight takes its terms in order,
 * with one fused multiply-add for each, so the result is the same on every CPU and for any batch of
 * rows.
 */
final class LowRankProduct {
  /** Strips of this many columns keep the vectors that they use in the cache. */
  private static final int STRIP = 1024;

  private LowRankProduct() {}

  /** Adds the sum over k of {@code scale * left[k][first + r] * right[k]} to each row r. */
  static void add(
      float[][] rows, int count, float[][] left, int first, float scale, float[][] right) {
    int rank = right.length;
    int columns = right[0].length;
    for (int from = 0; from < columns; from += STRIP) {
      int to = Math.min(columns, from + STRIP);
      for (int k = 0; k < rank; k += 2) {
        int r = 0;
        for (; r + 2 <= count && k + 2 <= rank; r += 2) {
          addTwoToTwo(rows[r], rows[r + 1], left, first + r, scale, right, k, from, to);
        }
        for (; r < count; r++) {
          for (int term = k; term < Math.min(rank, k + 2); term++) {
            addOne(rows[r], scale * left[term][first + r], right[term], from, to);
          }
        }
      }
    }
  }

  /**
   * With a third term, Java 17's C2 stops vectorising this once it is inlined: six times slower.
   */
  private static void addTwoToTwo(
      float[] x,
      float[] y,
      float[][] left,
      int row,
      float scale,
      float[][] right,
      int k,
      int from,
      int to) {
    float[] a = right[k];
    float[] b = right[k + 1];
    float xa = scale * left[k][row];
    float xb = scale * left[k + 1][row];
    float ya = scale * left[k][row + 1];
    float yb = scale * left[k + 1][row + 1];
    for (int j = from; j < to; j++) {
      float aj = a[j];
      float bj = b[j];
      float xj = Math.fma(xb, bj, Math.fma(xa, aj, x[j]));
      float yj = Math.fma(yb, bj, Math.fma(ya, aj, y[j]));
      x[j] = xj;
      y[j] = yj;
    }
  }

  private static void addOne(float[] row, float factor, float[] vector, int from, int to) {
    for (int j = from; j < to; j++) {
      row[j] = Math.fma(factor, vector[j], row[j]);
    }
  }
}
