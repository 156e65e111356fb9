package dev.modelberth.quantize.internal.kernels;

import static java.lang.Math.abs;
import static java.lang.Math.max;
import static java.lang.Math.min;

/**
 * Loops over the first {@code n} lanes of a {@link Tile}, in the one shape that Java 17's C2
 * vectorises: a short body, float arrays only, one index, no branch and no cast. So integers are
 * kept in floats, and rounding and clamping are done by arithmetic.
 */
final class Lanes {
  /** Floats of this size are whole numbers, so adding it rounds, with ties to even. */
  static final float ROUNDER = 0x1.8p23f;

  private Lanes() {}

  /** The nearest whole number to a value of magnitude below 2^22. */
  static float nearest(float value) {
    return (value + ROUNDER) - ROUNDER;
  }

  /**
   * Clamps a small whole number, exactly. Math.min and Math.max cost twice as much, for the sake of
   * NaN and negative zero.
   */
  static float clamp(float whole, float low, float high) {
    return (abs(whole - low) - abs(whole - high) + (low + high)) * 0.5f;
  }

  static void multiply(float[] values, float[] factors, int n) {
    for (int i = 0; i < n; i++) {
      values[i] *= factors[i];
    }
  }

  static void scale(float[] products, float[] values, float factor, int n) {
    for (int i = 0; i < n; i++) {
      products[i] = values[i] * factor;
    }
  }

  static void divide(float[] values, float divisor, int n) {
    for (int i = 0; i < n; i++) {
      values[i] /= divisor;
    }
  }

  /** Inverts scales that are not negative. The tiny term keeps 0 finite, and is lost in others. */
  static void invert(float[] scales, int n) {
    for (int i = 0; i < n; i++) {
      scales[i] = 1 / (scales[i] + Float.MIN_NORMAL);
    }
  }

  static void raiseToMagnitudes(float[] largest, float[] a, float[] b, int n) {
    for (int i = 0; i < n; i++) {
      largest[i] = max(largest[i], max(abs(a[i]), abs(b[i])));
    }
  }

  static void raise(float[] largest, float[] a, float[] b, int n) {
    for (int i = 0; i < n; i++) {
      largest[i] = max(largest[i], max(a[i], b[i]));
    }
  }

  static void lower(float[] smallest, float[] a, float[] b, int n) {
    for (int i = 0; i < n; i++) {
      smallest[i] = min(smallest[i], min(a[i], b[i]));
    }
  }

  /** Sets each level to the nearest whole number to weight x factor, within bounds. */
  static void round(float[] levels, float[] weights, float[] factors, int low, int high, int n) {
    float lowest = low;
    float highest = high;
    for (int i = 0; i < n; i++) {
      levels[i] = clamp(nearest(weights[i] * factors[i]), lowest, highest);
    }
  }

  /** Puts two levels, as bytes, in the low 16 bits of each word's mantissa. */
  static void packBytes(float[] words, float[] a, float[] b, int zero, int n) {
    float base = ROUNDER + zero * 0x0101;
    for (int i = 0; i < n; i++) {
      words[i] = base + a[i] + 0x100 * b[i];
    }
  }

  /** Puts four levels, as half bytes, in the low 16 bits of each word's mantissa. */
  static void packNibbles(
      float[] words, float[] a, float[] b, float[] c, float[] d, int zero, int n) {
    float base = ROUNDER + zero * 0x1111;
    for (int i = 0; i < n; i++) {
      words[i] = base + a[i] + 0x10 * b[i] + 0x100 * c[i] + 0x1000 * d[i];
    }
  }

  /** The low 16 bits of two words, as one number. */
  static int join(float low, float high) {
    return (Float.floatToRawIntBits(low) & 0xFFFF) | Float.floatToRawIntBits(high) << 16;
  }

  /** 1 / scale, or 0 for a scale too small to have one. */
  static float reciprocal(float scale) {
    return abs(scale) < Float.MIN_NORMAL ? 0 : 1 / scale;
  }
}
