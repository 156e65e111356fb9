package dev.modelberth.arena;

import java.util.Arrays;
import java.util.SplittableRandom;

/** Models of known strength, named by their index, and seeded votes between them. */
final class League {
  final SplittableRandom random;
  final double[] truth;
  private final double tieRate;

  League(long seed, double tieRate, double... truth) {
    this.random = new SplittableRandom(seed);
    this.tieRate = tieRate;
    this.truth = truth;
  }

  /** Evenly spaced strengths with a mean of 1000. */
  static double[] spread(int models, double range) {
    double[] truth = new double[models];
    Arrays.setAll(truth, i -> 1000 + range * (i / (models - 1.0) - 0.5));
    return truth;
  }

  static String name(int model) {
    return Integer.toString(model);
  }

  /** Ties are commonest between equals, and leave the expected score as Elo's formula has it. */
  Winner vote(double lead) {
    double expected = 1 / (1 + Math.pow(10, -lead / 400));
    double tie = 2 * tieRate * Math.min(expected, 1 - expected);
    double draw = random.nextDouble();
    return draw < tie ? Winner.TIE : draw < expected + tie / 2 ? Winner.LEFT : Winner.RIGHT;
  }

  void play(Tally tally, int left, int right) {
    tally.add(name(left), name(right), vote(truth[left] - truth[right]));
  }

  int opponentOf(int model) {
    return (model + 1 + random.nextInt(truth.length - 1)) % truth.length;
  }

  Tally uniformBattles(int battles) {
    Tally tally = new Tally();
    for (int i = 0; i < battles; i++) {
      int left = random.nextInt(truth.length);
      play(tally, left, opponentOf(left));
    }
    return tally;
  }

  boolean covers(Rating rating) {
    double actual = truth[Integer.parseInt(rating.name())];
    return rating.lower() <= actual && actual <= rating.upper();
  }
}
