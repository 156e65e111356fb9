package dev.modelberth.examples.bench;

import dev.modelberth.arena.BradleyTerry;
import dev.modelberth.arena.Evidence;
import dev.modelberth.arena.Pairing;
import dev.modelberth.arena.Pairing.Contender;
import dev.modelberth.arena.Rating;
import dev.modelberth.arena.Ratings;
import dev.modelberth.arena.Tally;
import dev.modelberth.arena.Winner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Models of known strength under the whole loop: pairing, votes, refits and the stopping rule. The
 * loop sees only votes, so opponents' ratings and the bar are estimates, as they are in use.
 */
final class SimulatedArena {
  private static final double TIE_RATE = 0.2;
  private static final int VOTES_PER_REFIT = 250;

  private final SplittableRandom random;
  private final double[] truth;
  private final boolean adaptive;
  private final Tally tally = new Tally();
  private final List<Contender> pool = new ArrayList<>();
  private final Evidence[] evidence;
  private final double[] pars;
  private Ratings ratings = BradleyTerry.standard().fit(tally);
  private double bar = 1000;

  /** Every model but the last is in the pool from the start. */
  SimulatedArena(long seed, boolean adaptive, double[] truth) {
    this.random = new SplittableRandom(seed);
    this.adaptive = adaptive;
    this.truth = truth;
    evidence = new Evidence[truth.length];
    Arrays.fill(evidence, Evidence.NONE);
    pars = new double[truth.length];
    Arrays.fill(pars, 0.5);
    while (pool.size() < truth.length - 1) {
      admit();
    }
  }

  /** A vote in which a fifth of battles between equals are ties. */
  static Winner vote(double lead, SplittableRandom random) {
    double expected = 1 / (1 + Math.pow(10, -lead / 400));
    double tie = 2 * TIE_RATE * Math.min(expected, 1 - expected);
    double draw = random.nextDouble();
    return draw < tie ? Winner.TIE : draw < expected + tie / 2 ? Winner.LEFT : Winner.RIGHT;
  }

  /** Adds the next model to the pool, and returns its index. */
  int admit() {
    pool.add(new Contender(Integer.toString(pool.size()), bar, 0));
    return pool.size() - 1;
  }

  void play() {
    int left;
    int right;
    if (adaptive) {
      Pairing pair = Pairing.draw(pool, random);
      left = Integer.parseInt(pair.left());
      right = Integer.parseInt(pair.right());
    } else {
      left = random.nextInt(pool.size());
      right = (left + random.nextInt(1, pool.size())) % pool.size();
    }
    Winner winner = vote(truth[left] - truth[right], random);
    tally.add(pool.get(left).name(), pool.get(right).name(), winner);
    score(left, right, winner.leftScore());
    score(right, left, 1 - winner.leftScore());
    if (tally.battles() % VOTES_PER_REFIT == 0) {
      refit();
    }
  }

  long votes() {
    return tally.battles();
  }

  long battles(int model) {
    return pool.get(model).battles();
  }

  boolean dropped(int model) {
    return evidence[model].showsWeaker(0.05);
  }

  /** The half-width of the model's interval at the last refit. */
  double margin(int model) {
    return ratings
        .of(pool.get(model).name())
        .map(rating -> rating.upper() - rating.rating())
        .orElse(Double.POSITIVE_INFINITY);
  }

  /** The share of the last refit's intervals that hold the truth. */
  double coverage() {
    double shift = 1000 - Arrays.stream(truth, 0, pool.size()).average().orElseThrow();
    int covered = 0;
    for (Rating rating : ratings.all()) {
      double actual = truth[Integer.parseInt(rating.name())] + shift;
      covered += rating.lower() <= actual && actual <= rating.upper() ? 1 : 0;
    }
    return (double) covered / ratings.all().size();
  }

  private void score(int model, int opponent, double score) {
    Contender before = pool.get(model);
    pool.set(model, new Contender(before.name(), before.rating(), before.battles() + 1));
    evidence[model] = evidence[model].after(pars[opponent], score);
  }

  private void refit() {
    ratings = BradleyTerry.standard().fit(tally);
    bar = Evidence.bar(ratings.all());
    for (Rating rating : ratings.all()) {
      int model = Integer.parseInt(rating.name());
      pool.set(model, new Contender(rating.name(), rating.rating(), rating.battles()));
      pars[model] = Evidence.par(bar, rating);
    }
  }
}
