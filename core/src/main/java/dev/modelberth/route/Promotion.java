package dev.modelberth.route;

import dev.modelberth.internal.base.Durations;
import dev.modelberth.route.internal.Shares;
import dev.modelberth.stress.Verdict;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/**
 * How a release takes over a route: at once, or in steps that each compare it with the stable
 * release. Immutable.
 *
 * <pre>{@code
 * Promotion.builder().steps(5, 25, 50).replies(500).build()
 * }</pre>
 */
public final class Promotion {
  /** How much worse a candidate's rate for each reply may look, and its step still pass. */
  private static final Map<Signal, Double> MARGINS =
      Map.of(
          Signal.FAILURES, 0.02,
          Signal.SLOW_REPLIES, 0.15,
          Signal.FAULTY_REPLIES, 0.05,
          Signal.UNFINISHED_REPLIES, 0.15,
          Signal.DISLIKES, 0.05,
          Signal.LIKES, 0.05);

  private final List<Double> steps;
  private final int replies;
  private final Duration pause;
  private final Duration patience;
  private final double risk;
  private final boolean needsApproval;

  private Promotion(Builder builder) {
    steps = builder.steps;
    replies = builder.replies;
    pause = builder.pause;
    patience = builder.patience;
    risk = builder.risk;
    needsApproval = builder.needsApproval;
  }

  /** With no steps, and so no comparison. */
  public static Promotion atOnce() {
    return builder().steps().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  public List<Double> steps() {
    return steps;
  }

  public int replies() {
    return replies;
  }

  public Duration pause() {
    return pause;
  }

  public Duration patience() {
    return patience;
  }

  public boolean needsApproval() {
    return needsApproval;
  }

  /**
   * Judges a step. It may be asked any number of times as replies come in.
   *
   * <p>It fails once the candidate is shown to be worse. It is inconclusive while either side has
   * too few replies, and while the candidate looks worse but that is not yet shown.
   */
  public Verdict judge(Comparison seen) {
    // The signals share the risk.
    double needed = seen.figures().size() / risk;
    String shown = describe(seen, figure -> figure.odds() >= needed);
    if (!shown.isEmpty()) {
      return Verdict.fail("The candidate is worse: " + shown + ".");
    }
    String counts =
        String.format(
            Locale.ROOT,
            "The candidate had %,d replies and the stable release %,d",
            seen.candidateReplies(),
            seen.stableReplies());
    if (Math.min(seen.candidateReplies(), seen.stableReplies()) < replies) {
      return Verdict.inconclusive(
          String.format(Locale.ROOT, "%s, where each needs %,d.", counts, replies));
    }
    String suspect = describe(seen, figure -> looksWorse(seen, figure));
    return suspect.isEmpty()
        ? Verdict.pass(counts + ", and it is not shown to be worse.")
        : Verdict.inconclusive("The candidate looks worse: " + suspect + ".");
  }

  private static boolean looksWorse(Comparison seen, Comparison.Figure figure) {
    double gap =
        (double) figure.candidate() / seen.candidateReplies()
            - (double) figure.stable() / seen.stableReplies();
    return (figure.signal() == Signal.LIKES ? -gap : gap)
        > MARGINS.getOrDefault(figure.signal(), Double.POSITIVE_INFINITY);
  }

  private static String describe(Comparison seen, Predicate<Comparison.Figure> which) {
    return seen.figures().stream()
        .filter(which)
        .map(figure -> describe(seen, figure))
        .collect(Collectors.joining("; "));
  }

  private static String describe(Comparison seen, Comparison.Figure figure) {
    String counts =
        figure.signal() == Signal.LOST_VOTES
            ? String.format(
                Locale.ROOT,
                "%,d %s against %,d",
                figure.candidate(),
                figure.signal(),
                figure.stable())
            : String.format(
                Locale.ROOT,
                "%,d %s in %,d against %,d in %,d",
                figure.candidate(),
                figure.signal(),
                seen.candidateReplies(),
                figure.stable(),
                seen.stableReplies());
    return String.format(Locale.ROOT, "%s, at odds of %,.1f to 1", counts, figure.odds());
  }

  @Override
  public String toString() {
    if (steps.isEmpty()) {
      return "at once";
    }
    return "in steps of %s, each of %d replies within %s, at a risk of %s"
            .formatted(
                steps.stream().map(Shares::format).collect(Collectors.joining(", ")),
                replies,
                Durations.format(patience),
                risk)
        + (pause.isZero() ? "" : ", pausing " + Durations.format(pause))
        + (needsApproval ? ", until approved" : "");
  }

  /** Builds a {@link Promotion}. */
  public static final class Builder {
    private List<Double> steps = List.of(5.0, 25.0, 50.0);
    private int replies = 200;
    private Duration pause = Duration.ZERO;
    private Duration patience = Duration.ofHours(1);
    private double risk = 0.05;
    private boolean needsApproval;

    private Builder() {}

    /**
     * The candidate's shares in percent, rising and below 100. After the last it takes all.
     * Default: 5, 25, 50.
     */
    public Builder steps(double... shares) {
      for (int i = 0; i < shares.length; i++) {
        if (!(shares[i] > (i == 0 ? 0 : shares[i - 1]) && shares[i] < 100)) {
          throw new IllegalArgumentException(
              "Steps are percentages that rise from above 0 to below 100, where nothing is left to compare with. These are "
                  + Arrays.toString(shares)
                  + ".");
        }
      }
      steps = Arrays.stream(shares).boxed().toList();
      return this;
    }

    /** Steps of one size, of which the last is cut short to end at {@code most}. */
    public Builder rampTo(int most, int step) {
      if (most < 1 || step < 1) {
        throw new IllegalArgumentException(
            "A ramp needs an end and a step of at least 1 percent, not "
                + most
                + " and "
                + step
                + ".");
      }
      DoubleStream below =
          DoubleStream.iterate(step, share -> share < Math.min(most, 100), share -> share + step);
      return steps(DoubleStream.concat(below, DoubleStream.of(most)).toArray());
    }

    /** How many replies each side needs in each step, over all hosts. Default: 200. */
    public Builder replies(int replies) {
      if (replies < 1) {
        throw new IllegalArgumentException("A step needs at least 1 reply, not " + replies + ".");
      }
      this.replies = replies;
      return this;
    }

    /**
     * The least time that a step lasts, which lets feedback come in. It is judged meanwhile.
     * Default: none.
     */
    public Builder pause(Duration pause) {
      this.pause = notNegative("pause", pause);
      return this;
    }

    /**
     * How long a step may stay inconclusive after its pause. Then the candidate is rolled back.
     * Default: an hour.
     */
    public Builder patience(Duration patience) {
      this.patience = notNegative("patience", patience);
      return this;
    }

    /** The chance of calling a candidate worse that is not, in a whole promotion. Default: 0.05. */
    public Builder risk(double risk) {
      if (!(risk > 0 && risk < 1)) {
        throw new IllegalArgumentException("A risk is between 0 and 1, not " + risk + ".");
      }
      this.risk = risk;
      return this;
    }

    /**
     * Stays at the last step until someone {@linkplain Routes#point points} the route at the
     * candidate. It is judged meanwhile.
     */
    public Builder untilApproved() {
      needsApproval = true;
      return this;
    }

    public Promotion build() {
      if (needsApproval && steps.isEmpty()) {
        throw new IllegalArgumentException(
            "untilApproved() waits at the last step, and there are no steps.");
      }
      return new Promotion(this);
    }

    private static Duration notNegative(String name, Duration time) {
      if (time.isNegative()) {
        throw new IllegalArgumentException(name + " can't be negative: " + time + ".");
      }
      return time;
    }
  }
}
