package dev.modelberth.arena;

import static java.util.Comparator.comparing;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * When a model leaves service, and how long what it leaves behind is kept. Immutable.
 *
 * <p>A model is retired once its {@link Evidence} shows that it is weaker than the bar, or once its
 * battle budget is spent.
 */
public final class RetirementPolicy {
  private final double risk;
  private final OptionalDouble bar;
  private final long battleBudget;
  private final int keepTop;
  private final int maxPerPass;
  private final @Nullable Duration teardownAfter;
  private final @Nullable Duration removeArtifactsAfter;

  /**
   * A model in service.
   *
   * @param bar the rating that it is held to
   * @param battles since it was last deployed, which is what the evidence covers too
   * @param ranked whether it is eligible for the ranking; those that are fill the top places first
   * @param spared whether something else keeps it in service, such as being an anchor
   */
  public record Trial(
      Rating rating, double bar, long battles, Evidence evidence, boolean ranked, boolean spared) {}

  /** A model to retire, and why. */
  public record Retirement(String model, Cause cause, String reason) {}

  /** The two grounds for retirement. */
  public enum Cause {
    UNDERPERFORMS,
    BUDGET_SPENT
  }

  private RetirementPolicy(Builder builder) {
    risk = builder.risk;
    bar = builder.bar;
    battleBudget = builder.battleBudget;
    keepTop = builder.keepTop;
    maxPerPass = builder.maxPerPass;
    teardownAfter = builder.teardownAfter;
    removeArtifactsAfter = builder.removeArtifactsAfter;
  }

  /** The builder's defaults. */
  public static RetirementPolicy standard() {
    return builder().build();
  }

  /** Retires, tears down and removes nothing. */
  public static RetirementPolicy none() {
    return builder().maxPerPass(0).neverTeardown().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  /** The rating that these models, which are in service and in one group, are held to. */
  public double bar(Collection<Rating> inService) {
    return bar.orElseGet(() -> Evidence.bar(inService));
  }

  /** The models to retire in one pass: underperformers first, and the lowest rated first. */
  public List<Retirement> select(Collection<Trial> inService) {
    Comparator<Trial> bestFirst =
        comparing((Trial trial) -> -trial.rating().rating())
            .thenComparing(trial -> trial.rating().name());
    return inService.stream()
        .sorted(comparing((Trial trial) -> !trial.ranked()).thenComparing(bestFirst))
        .skip(keepTop)
        .filter(trial -> !trial.spared())
        .sorted(bestFirst.reversed())
        .flatMap(this::judge)
        .sorted(comparing(Retirement::cause))
        .limit(maxPerPass)
        .toList();
  }

  /** How long a model stays inactive before it is torn down. Empty if it never is. */
  public Optional<Duration> teardownAfter() {
    return Optional.ofNullable(teardownAfter);
  }

  /** How long an artifact goes unused before it is removed. Empty if it never is. */
  public Optional<Duration> removeArtifactsAfter() {
    return Optional.ofNullable(removeArtifactsAfter);
  }

  private Stream<Retirement> judge(Trial trial) {
    Rating rating = trial.rating();
    String standing =
        String.format(
            Locale.ROOT, "rated %.0f after %,d battles", rating.rating(), trial.battles());
    if (trial.evidence().showsWeaker(risk) && rating.rating() < trial.bar()) {
      String reason =
          String.format(
              Locale.ROOT,
              "underperforming: %s, shown below the bar of %.0f",
              standing,
              trial.bar());
      return Stream.of(new Retirement(rating.name(), Cause.UNDERPERFORMS, reason));
    }
    return trial.battles() >= battleBudget
        ? Stream.of(
            new Retirement(rating.name(), Cause.BUDGET_SPENT, "battle budget spent: " + standing))
        : Stream.empty();
  }

  /** Builds a {@link RetirementPolicy}. */
  public static final class Builder {
    private double risk = 0.05;
    private OptionalDouble bar = OptionalDouble.empty();
    private long battleBudget = 5000;
    private int keepTop = 3;
    private int maxPerPass = 10;
    private @Nullable Duration teardownAfter = Duration.ofDays(3);
    private @Nullable Duration removeArtifactsAfter;

    private Builder() {}

    /** The chance of ever calling a model at the bar an underperformer. Default: 0.05. */
    public Builder risk(double risk) {
      if (!(risk > 0 && risk < 1)) {
        throw new IllegalArgumentException("A risk is between 0 and 1, not " + risk + ".");
      }
      this.risk = risk;
      return this;
    }

    /** Fixes the bar, which suits anchored ratings. Default: the median of those in service. */
    public Builder bar(double rating) {
      if (!Double.isFinite(rating)) {
        throw new IllegalArgumentException("The bar must be a finite rating, not " + rating + ".");
      }
      this.bar = OptionalDouble.of(rating);
      return this;
    }

    /** The battles that a model gets each time it is deployed. Default: 5,000. */
    public Builder battleBudget(long battles) {
      requireAtLeast(1, "battleBudget", battles);
      this.battleBudget = battles;
      return this;
    }

    /** How many of the best models in service are spared. Default: 3. */
    public Builder keepTop(int models) {
      requireAtLeast(0, "keepTop", models);
      this.keepTop = models;
      return this;
    }

    /** The most models that one pass deactivates. Default: 10. */
    public Builder maxPerPass(int models) {
      requireAtLeast(0, "maxPerPass", models);
      this.maxPerPass = models;
      return this;
    }

    /** The grace period for any inactive model that is not protected. Default: 3 days. */
    public Builder teardownAfter(Duration grace) {
      this.teardownAfter = notNegative("teardownAfter", grace);
      return this;
    }

    /** Leaves inactive models as they are. */
    public Builder neverTeardown() {
      this.teardownAfter = null;
      return this;
    }

    /**
     * Removes an artifact this long after the last submission that used it failed or was torn down.
     * By default artifacts stay. Don't set it for a store that another database's hosts use too.
     */
    public Builder removeArtifactsAfter(Duration unused) {
      this.removeArtifactsAfter = notNegative("removeArtifactsAfter", unused);
      return this;
    }

    public RetirementPolicy build() {
      return new RetirementPolicy(this);
    }

    private static void requireAtLeast(int least, String name, long value) {
      if (value < least) {
        throw new IllegalArgumentException(
            name + " must be at least " + least + ", not " + value + ".");
      }
    }

    private static Duration notNegative(String name, Duration time) {
      if (time.isNegative()) {
        throw new IllegalArgumentException(name + " can't be negative: " + time + ".");
      }
      return time;
    }
  }
}
