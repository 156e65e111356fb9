package dev.modelberth.arena;

/**
 * One model's place in a fit, on the Elo scale: 400 points are a factor of ten in the odds.
 *
 * @param lower the lower end of the 95% interval, which is relative to the anchor if there is one,
 *     and otherwise to the mean of the model's group
 * @param rank one more than the number of models in its group whose interval lies wholly above its
 *     own, so models that the votes can't tell apart share a rank
 * @param group the models that it has met, directly or through others. Group 0 is the anchor's, or
 *     the largest. Ratings from different groups can't be compared.
 */
public record Rating(
    String name,
    double rating,
    double lower,
    double upper,
    int rank,
    long battles,
    long wins,
    long ties,
    int group) {

  /** The share of its battles that the model won, with a tie as half a win. */
  public double winRatio() {
    return (wins + ties / 2.0) / battles;
  }

  Rating withRank(int rank) {
    return new Rating(name, rating, lower, upper, rank, battles, wins, ties, group);
  }
}
