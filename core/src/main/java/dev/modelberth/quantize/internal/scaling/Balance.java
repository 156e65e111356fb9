package dev.modelberth.quantize.internal.scaling;

import dev.modelberth.source.internal.checkpoint.FoldingGroup;
import java.util.Arrays;

/**
 * Weighs a column's size against that of its input.
 *
 * <p>Dividing a column by t makes its errors cost t^2 times its mean squared input h, and a group's
 * step grows with about the 4-norm of its columns' sizes s / t. The product of the two is least
 * where t is the sixth root of s^4 / h. The scale search then makes up for part of what is uneven,
 * and on real weights the eighth root does better.
 */
final class Balance {
  /** No column is rescaled by more than this, so that F16 activations keep their range. */
  private static final float MOST = 16;

  private Balance() {}

  /**
   * The factor for each output that the columns read.
   *
   * @param inputs each column's mean squared input
   */
  static float[] factors(float[] sizes, float[] inputs, FoldingGroup.Sharing sharing) {
    int outputs = sizes.length / sharing.readers();
    double[] fourthPowers = new double[outputs];
    double[] costs = new double[outputs];
    for (int column = 0; column < sizes.length; column++) {
      double square = sizes[column] * sizes[column];
      fourthPowers[sharing.output(column)] += square * square;
      costs[sharing.output(column)] += inputs[column];
    }
    float[] factors = new float[outputs];
    for (int i = 0; i < outputs; i++) {
      // Unlike Math.pow, a square root is the same on every CPU.
      factors[i] = (float) Math.sqrt(Math.sqrt(Math.sqrt(fourthPowers[i] / costs[i])));
    }
    float[] sorted = factors.clone();
    Arrays.sort(sorted);
    for (int i = 0; i < outputs; i++) {
      factors[i] = Math.max(1 / MOST, Math.min(MOST, factors[i] / sorted[outputs / 2]));
    }
    return factors;
  }
}
