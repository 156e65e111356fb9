package dev.modelberth.arena;

/** The Elo scale, on which 400 points are a factor of ten in the odds of winning. */
final class Elo {
  static final double POINTS_PER_LOGIT = 400 / Math.log(10);
  static final double CENTER = 1000;

  private Elo() {}

  /** The expected score of a model that is rated this many points above its opponent. */
  static double expectedScore(double lead) {
    return logistic(lead / POINTS_PER_LOGIT);
  }

  static double logistic(double logit) {
    return 1 / (1 + Math.exp(-logit));
  }
}
