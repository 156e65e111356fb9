package dev.modelberth.arena;

/** Arithmetic on whole arrays. */
final class Vectors {
  private Vectors() {}

  static double dot(double[] a, double[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }

  static void addScaled(double[] target, double scale, double[] source) {
    addScaled(target, scale, source, 0);
  }

  static void addScaled(double[] target, double scale, double[] source, int from) {
    for (int i = from; i < target.length; i++) {
      target[i] += scale * source[i];
    }
  }
}
