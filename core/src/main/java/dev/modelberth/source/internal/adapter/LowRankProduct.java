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
      for (int k = 0; k < rank; k += 3) {
        int r = 0;
        for (; r + 2 <= count && k + 3 <= rank; r += 2) {
          addThreeToTwo(rows[r], rows[r + 1], left, first + r, scale, right, k, from, to);
        }
        for (; r < count; r++) {
          for (int term = k; term < Math.min(rank, k + 3); term++) {
            addOne(rows[r], scale * left[term][first + r], right[term], from, to);
          }
        }
      }
    }
  }

  /** The largest body that Java 17's C2 vectorises. With a fourth term it is three times slower. */
  private static void addThreeToTwo(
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
    float[] c = right[k + 2];
    float xa = scale * left[k][row];
    float xb = scale * left[k + 1][row];
    float xc = scale * left[k + 2][row];
    float ya = scale * left[k][row + 1];
    float yb = scale * left[k + 1][row + 1];
    float yc = scale * left[k + 2][row + 1];
    for (int j = from; j < to; j++) {
      float aj = a[j];
      float bj = b[j];
      float cj = c[j];
      float xj = Math.fma(xc, cj, Math.fma(xb, bj, Math.fma(xa, aj, x[j])));
      float yj = Math.fma(yc, cj, Math.fma(yb, bj, Math.fma(ya, aj, y[j])));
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
