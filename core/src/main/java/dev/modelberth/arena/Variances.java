package dev.modelberth.arena;

import java.util.SplittableRandom;

/** The variance of each strength about its group's center, from the inverse of the information. */
final class Variances {
  private static final int SAMPLES = 48;
  private static final double SAMPLE_TOLERANCE = 1e-2;

  private Variances() {}

  static double[] exact(FisherInformation information, ConnectedComponents groups) {
    Cholesky factor = information.factor();
    double[] withCenter = groups.shares().clone();
    factor.solve(withCenter);
    double[] centered = groups.centered(withCenter);
    double[] variances = new double[withCenter.length];
    for (int model = 0; model < variances.length; model++) {
      if (groups.shares()[model] < 1) {
        variances[model] =
            Math.max(0, factor.inverseAt(model) - withCenter[model] - centered[model]);
      }
    }
    return variances;
  }

  /**
   * Estimates them without the inverse. An error has two independent parts: the luck of a model's
   * own battles, whose variance is known, and the error that it inherits from its opponents, which
   * is sampled by solving for noise. The first alone would miss the drift between distant models.
   */
  static double[] sampled(FisherInformation information, ConnectedComponents groups) {
    double[] shares = groups.shares();
    double[] variances = new double[shares.length];
    SplittableRandom random = new SplittableRandom(0);
    for (int sample = 0; sample < SAMPLES; sample++) {
      double[] noise = information.noise(random);
      double[] errors = groups.centered(information.solve(noise, SAMPLE_TOLERANCE));
      for (int model = 0; model < variances.length; model++) {
        double own = (1 - shares[model]) / information.diagonal(model);
        double inherited = errors[model] - own * noise[model];
        variances[model] += (inherited * inherited + own * (1 - shares[model])) / SAMPLES;
      }
    }
    return variances;
  }
}
