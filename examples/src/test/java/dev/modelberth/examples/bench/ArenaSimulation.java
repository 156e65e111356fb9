package dev.modelberth.examples.bench;

import java.util.Arrays;
import java.util.Locale;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Prints how the intervals, the stopping rule and the pairing do in a {@link SimulatedArena}. */
public final class ArenaSimulation {
  private static final int BUDGET = 5000;
  private static final int POOL = 21;

  private ArenaSimulation() {}

  public static void main(String[] args) {
    print("21 models over 300 points, 20%% ties between equals, a refit every 250 votes");
    for (boolean adaptive : new boolean[] {true, false}) {
      double[] coverage = runs(400, seed -> warmedUp(seed, adaptive, 300, 0).coverage());
      print("Intervals that hold the truth, %s: %.1f%%", name(adaptive), 100 * mean(coverage));
    }

    print("%nA newcomer, checked after each of up to 5,000 battles");
    for (int lead : new int[] {0, -25, -50, -100}) {
      double[] battles = runs(lead == 0 ? 1000 : 400, seed -> trial(seed, true, 300, lead)[0]);
      print(
          "%4d points from the median: dropped %5.1f%% of the time, median %,.0f battles",
          lead, 100 * droppedShare(battles), median(battles));
    }
    print(
        "   in a pool of equals:     dropped %5.1f%% of the time",
        100 * droppedShare(runs(1000, seed -> trial(seed, true, 0, 0)[0])));

    print("%nVotes in the whole arena, median of 200 runs");
    compare("to drop a newcomer 50 points worse", (seed, how) -> trial(seed, how, 300, -50)[1]);
    compare("to rate a newcomer to 25 points", ArenaSimulation::rateNewcomer);
    compare("to rate 21 new models to 25, range 300", (seed, how) -> rateAll(seed, how, 300));
    compare("to rate 21 new models to 25, range 800", (seed, how) -> rateAll(seed, how, 800));
  }

  /** An arena after 10,000 votes, which the newcomer has yet to join. */
  private static SimulatedArena warmedUp(int seed, boolean adaptive, double range, double lead) {
    SimulatedArena arena = new SimulatedArena(seed, adaptive, strengths(range, lead));
    while (arena.votes() < 10_000) {
      arena.play();
    }
    return arena;
  }

  private static double[] strengths(double range, double lead) {
    double[] truth = new double[POOL + 1];
    Arrays.setAll(truth, i -> i == POOL ? lead : range * (i / (POOL - 1.0) - 0.5));
    return truth;
  }

  /** The newcomer's battles and the arena's votes until it is dropped or its budget is spent. */
  private static double[] trial(int seed, boolean adaptive, double range, double lead) {
    SimulatedArena arena = warmedUp(seed, adaptive, range, lead);
    long before = arena.votes();
    int newcomer = arena.admit();
    while (arena.battles(newcomer) < BUDGET && !arena.dropped(newcomer)) {
      arena.play();
    }
    return new double[] {(double) arena.battles(newcomer), (double) (arena.votes() - before)};
  }

  private static double rateNewcomer(int seed, boolean adaptive) {
    SimulatedArena arena = warmedUp(seed, adaptive, 300, 0);
    long before = arena.votes();
    int newcomer = arena.admit();
    while (arena.margin(newcomer) > 25) {
      arena.play();
    }
    return (double) (arena.votes() - before);
  }

  private static double rateAll(int seed, boolean adaptive, double range) {
    SimulatedArena arena = new SimulatedArena(seed, adaptive, strengths(range, 0));
    for (int model = 0; model < POOL; model++) {
      while (arena.margin(model) > 25) {
        arena.play();
      }
    }
    return (double) arena.votes();
  }

  private interface Experiment {
    double votes(int seed, boolean adaptive);
  }

  private static void compare(String goal, Experiment experiment) {
    double adaptive = median(runs(200, seed -> experiment.votes(seed, true)));
    double uniform = median(runs(200, seed -> experiment.votes(seed, false)));
    print(
        "%-40s adaptive %,6.0f  uniform %,6.0f  saved %3.0f%%",
        goal, adaptive, uniform, 100 * (1 - adaptive / uniform));
  }

  private static double[] runs(int count, IntToDoubleFunction run) {
    return IntStream.range(0, count).parallel().mapToDouble(run).sorted().toArray();
  }

  private static double droppedShare(double[] battles) {
    return (double) Arrays.stream(battles).filter(n -> n < BUDGET).count() / battles.length;
  }

  private static double mean(double[] values) {
    return Arrays.stream(values).average().orElseThrow();
  }

  private static double median(double[] sorted) {
    return sorted[sorted.length / 2];
  }

  private static String name(boolean adaptive) {
    return adaptive ? "adaptive pairing" : "uniform pairing";
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}
