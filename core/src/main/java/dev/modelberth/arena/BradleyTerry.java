package dev.modelberth.arena;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * Fits ratings with 95% intervals to a {@link Tally}, by maximum likelihood. A tie is half a win
 * for each side. Neither the order of the votes nor the names of the models change a rating.
 *
 * <p>A model, or set of models, that never lost to the others or never beat them has no finite
 * maximum. It is given one imaginary tie, shared among those opponents. Any other fit has no prior.
 *
 * <p>Immutable and thread-safe.
 */
public final class BradleyTerry {
  private static final int EXACT_INTERVALS_UP_TO = 2000;
  private static final double Z_95 = 1.959963984540054;

  private final @Nullable String anchor;
  private final double anchorRating;
  private final boolean controlLength;

  private BradleyTerry(Builder builder) {
    this.anchor = builder.anchor;
    this.anchorRating = builder.anchorRating;
    this.controlLength = builder.controlLength;
  }

  /** A fit whose mean rating is 1000, and that ignores the length of replies. */
  public static BradleyTerry standard() {
    return builder().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  public Builder toBuilder() {
    Builder builder = builder().controlLength(controlLength);
    return anchor == null ? builder : builder.anchor(anchor, anchorRating);
  }

  /** The model whose rating is fixed. */
  public Optional<String> anchor() {
    return Optional.ofNullable(anchor);
  }

  /** The anchor's rating, or else the mean rating. */
  public double center() {
    return anchorRating;
  }

  public boolean controlsLength() {
    return controlLength;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof BradleyTerry that
        && Objects.equals(anchor, that.anchor)
        && Double.compare(anchorRating, that.anchorRating) == 0
        && controlLength == that.controlLength;
  }

  @Override
  public int hashCode() {
    return Objects.hash(anchor, anchorRating, controlLength);
  }

  /**
   * Rates every model in the tally.
   *
   * @throws IllegalArgumentException if the anchor has been in no battle
   */
  public Ratings fit(Tally tally) {
    return fit(tally, EXACT_INTERVALS_UP_TO);
  }

  Ratings fit(Tally tally, int exactUpTo) {
    if (anchor != null && !tally.contains(anchor)) {
      throw new IllegalArgumentException("The anchor, " + anchor + ", is in no battle.");
    }
    BattleGraph graph = new BattleGraph(tally);
    ConnectedComponents groups =
        new ConnectedComponents(graph, anchor == null ? -1 : graph.indexOf(anchor));
    Likelihood likelihood = new Likelihood(graph, groups, controlLength);
    likelihood.maximize();

    boolean approximate = graph.size() > exactUpTo;
    double[] variances = likelihood.variances(approximate);
    double[] ratings = groups.centered(likelihood.strengths());
    double[] margins = new double[ratings.length];
    for (int model = 0; model < ratings.length; model++) {
      double center = anchor != null && groups.of(model) == 0 ? anchorRating : Elo.CENTER;
      ratings[model] = center + Elo.POINTS_PER_LOGIT * ratings[model];
      margins[model] = Z_95 * Elo.POINTS_PER_LOGIT * Math.sqrt(variances[model]);
    }
    // A reply twice as long as its rival has a third more of their joint length.
    OptionalDouble lengthEffect =
        controlLength
            ? OptionalDouble.of(Elo.POINTS_PER_LOGIT * likelihood.lengthWeight() / 3)
            : OptionalDouble.empty();
    List<Rating> all = new ArrayList<>();
    for (int model = 0; model < ratings.length; model++) {
      all.add(
          new Rating(
              graph.name(model),
              ratings[model],
              ratings[model] - margins[model],
              ratings[model] + margins[model],
              1,
              graph.battlesOf[model],
              graph.winsOf[model],
              graph.tiesOf[model],
              groups.of(model)));
    }
    all.sort(Comparator.comparingDouble(Rating::rating).reversed().thenComparing(Rating::name));
    return new Ratings(all, approximate, lengthEffect).rankedAgainst(rating -> true);
  }

  /** Options of a fit. */
  public static final class Builder {
    private @Nullable String anchor;
    private double anchorRating = Elo.CENTER;
    private boolean controlLength;

    private Builder() {}

    /** Fixes one model's rating, so that ratings stay comparable as other models come and go. */
    public Builder anchor(String model, double rating) {
      if (!Double.isFinite(rating)) {
        throw new IllegalArgumentException("An anchor's rating must be finite, not " + rating);
      }
      this.anchor = model;
      this.anchorRating = rating;
      return this;
    }

    /** Rates models as if both replies in every battle had been equally long. Off by default. */
    public Builder controlLength(boolean controlLength) {
      this.controlLength = controlLength;
      return this;
    }

    public BradleyTerry build() {
      return new BradleyTerry(this);
    }
  }
}
