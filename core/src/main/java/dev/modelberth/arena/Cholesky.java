package dev.modelberth.arena;

/** A positive definite matrix as U'U. The inner loops add one row to another, which vectorizes. */
final class Cholesky {
  private final double[][] upper;

  /** Reads the upper triangle of the matrix, and overwrites it. */
  Cholesky(double[][] matrix) {
    upper = matrix;
    for (int i = 0; i < upper.length; i++) {
      double[] row = upper[i];
      double original = row[i];
      for (int k = 0; k < i; k++) {
        if (upper[k][i] != 0) {
          Vectors.addScaled(row, -upper[k][i], upper[k], i);
        }
      }
      // Rounding can cancel the pivot of a model that is all but cut off from the others.
      row[i] = Math.max(row[i], original * 1e-14);
      double scale = 1 / Math.sqrt(row[i]);
      for (int j = i; j < row.length; j++) {
        row[j] *= scale;
      }
    }
  }

  /** Replaces b with the x for which U'Ux = b. */
  void solve(double[] b) {
    forward(b, 0);
    for (int i = b.length - 1; i >= 0; i--) {
      double rest = b[i];
      for (int j = i + 1; j < b.length; j++) {
        rest -= upper[i][j] * b[j];
      }
      b[i] = rest / upper[i][i];
    }
  }

  /** A diagonal entry of the inverse. */
  double inverseAt(int index) {
    double[] unit = new double[upper.length];
    unit[index] = 1;
    forward(unit, index);
    return Vectors.dot(unit, unit);
  }

  private void forward(double[] b, int from) {
    for (int i = from; i < b.length; i++) {
      b[i] /= upper[i][i];
      Vectors.addScaled(b, -b[i], upper[i], i + 1);
    }
  }
}
