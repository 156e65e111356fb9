package dev.modelberth.arena;

import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * The two models of a battle, on the sides where the voter sees them.
 *
 * <p>{@link #draw} favors the votes that teach most: those of a model with few battles, against one
 * of about its strength. Every pair stays possible, so the models stay linked.
 */
public record Pairing(String left, String right) {
  // Battles' worth of doubt about a new model, so that its variance is finite.
  private static final double PRIOR_BATTLES = 4;

  /**
   * A model that can be drawn.
   *
   * @param rating its latest rating, or a typical one if it has none
   * @param battles its battles so far, those since that rating included
   */
  public record Contender(String name, double rating, long battles) {
    public Contender {
      if (!Double.isFinite(rating) || battles < 0) {
        throw new IllegalArgumentException(
            name + " can't have a rating of " + rating + " after " + battles + " battles.");
      }
    }
  }

  public Pairing {
    if (left.equals(right)) {
      throw new IllegalArgumentException(left + " can't battle itself.");
    }
  }

  /**
   * Draws a pair, with random sides, in time linear in the pool.
   *
   * @throws IllegalArgumentException if the pool has fewer than two models
   */
  public static Pairing draw(List<Contender> pool, RandomGenerator random) {
    if (pool.size() < 2) {
      throw new IllegalArgumentException("A battle needs two models, not " + pool.size() + ".");
    }
    double[] weights = new double[pool.size()];
    Arrays.setAll(weights, i -> square(variance(pool.get(i))));
    int chosen = pick(weights, random);
    Contender first = pool.get(chosen);
    Arrays.setAll(weights, i -> i == chosen ? 0 : square(gain(first, pool.get(i))));
    Contender second = pool.get(pick(weights, random));
    return random.nextBoolean()
        ? new Pairing(first.name(), second.name())
        : new Pairing(second.name(), first.name());
  }

  /** How much one vote lowers the sum of the two models' variances. */
  private static double gain(Contender a, Contender b) {
    double expected = Elo.expectedScore(a.rating() - b.rating());
    // The floor keeps a model in play that a few lucky votes have put far from all others.
    double information = Math.max(0.02, expected * (1 - expected));
    return information
        * (square(variance(a)) + square(variance(b)))
        / (1 + information * (variance(a) + variance(b)));
  }

  private static double variance(Contender model) {
    return 4 / (model.battles() + PRIOR_BATTLES);
  }

  private static int pick(double[] weights, RandomGenerator random) {
    double total = 0;
    for (double weight : weights) {
      total += weight;
    }
    double left = random.nextDouble() * total;
    int picked = 0;
    for (int i = 0; i < weights.length && left >= 0; i++) {
      picked = weights[i] > 0 ? i : picked;
      left -= weights[i];
    }
    return picked;
  }

  private static double square(double x) {
    return x * x;
  }
}
