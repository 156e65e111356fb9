package dev.modelberth.route.internal;

import dev.modelberth.route.Comparison;
import dev.modelberth.route.Signal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/**
 * A trial's counts from all hosts, and the anytime-valid test on them.
 *
 * <p>Sides are drawn at random. So if the two releases are alike, each failure falls on the
 * candidate with the probability of its share, however the rate of failures changes meanwhile.
 * Gamblers bet that more will, each on its own ratio between the two rates. Their mean wealth is
 * the odds, and by Ville's inequality it ever reaches n with a probability of at most 1/n. The same
 * goes for every other signal.
 *
 * <p>A candidate can have more than its share of the finished replies: it has no queue, or users
 * stay with it for longer. It then has more of their faults too, so it is held to the share that it
 * has.
 *
 * <p>New gamblers join at each step, so that a candidate which gives way only under load can't live
 * on the credit of its earlier steps.
 */
public record TrialCounts(long trial, Map<Counter, Long> counts) {
  private static final double[] RATIOS = {1.5, 2.5, 6, 30};
  private static final double HIGHEST_ODDS = 1e9;

  /** Takes the present share, and the votes that each side has lost to the other. */
  public Comparison compare(double share, long candidateLost, long stableLost) {
    List<Double> steps = counts.keySet().stream().map(Counter::share).distinct().sorted().toList();
    List<Comparison.Figure> figures = new ArrayList<>();
    for (Signal signal : Signal.values()) {
      figures.add(
          signal == Signal.LOST_VOTES
              ? new Comparison.Figure(
                  signal,
                  candidateLost,
                  stableLost,
                  wealth(List.of(new Bets(0.5, candidateLost, stableLost))))
              : new Comparison.Figure(
                  signal,
                  count(share, true, Counter.seen(signal)),
                  count(share, false, Counter.seen(signal)),
                  odds(steps.stream().map(step -> bets(step, signal)).toList())));
    }
    return new Comparison(
        count(share, true, Counter.REPLIES), count(share, false, Counter.REPLIES), figures);
  }

  private long count(double share, boolean candidate, String measure) {
    return counts.getOrDefault(new Counter(trial, share, candidate, measure), 0L);
  }

  private Bets bets(double share, Signal signal) {
    long onCandidate = count(share, true, Counter.evidence(signal));
    long onStable = count(share, false, Counter.evidence(signal));
    double asked = share / 100;
    long ofCandidate = exposure(share, true, signal);
    long ofStable = exposure(share, false, signal);
    double observed =
        ofCandidate + ofStable == 0 ? asked : (double) ofCandidate / (ofCandidate + ofStable);
    // Taking the greater chance only lowers the odds, so they stay valid.
    return signal == Signal.LIKES
        ? new Bets(1 - Math.min(asked, observed), onStable, onCandidate)
        : new Bets(Math.max(asked, observed), onCandidate, onStable);
  }

  /** The replies of one side that could have shown a signal. */
  private long exposure(double share, boolean candidate, Signal signal) {
    long replies = count(share, candidate, Counter.REPLIES);
    return signal == Signal.FAILURES
        ? replies
        : replies - count(share, candidate, Counter.seen(Signal.FAILURES));
  }

  /**
   * The gamblers of step k are given 1/(k(k+1)) of the stake, and the rest waits for later steps.
   */
  private static double odds(List<Bets> steps) {
    double odds = 1.0 / (steps.size() + 1);
    for (int k = 1; k <= steps.size(); k++) {
      odds += wealth(steps.subList(k - 1, steps.size())) / (k * (k + 1.0));
    }
    return odds;
  }

  private static double wealth(List<Bets> steps) {
    double mean =
        DoubleStream.of(RATIOS)
            .map(ratio -> Math.exp(steps.stream().mapToDouble(bets -> bets.logWealth(ratio)).sum()))
            .average()
            .orElseThrow();
    return Math.min(mean, HIGHEST_ODDS);
  }

  /**
   * Events that spoke against the candidate or for it, where chance alone makes {@code p} of them
   * speak against.
   */
  private record Bets(double p, long won, long lost) {
    double logWealth(double ratio) {
      return won * Math.log(ratio) - (won + lost) * Math.log(1 - p + p * ratio);
    }
  }
}
