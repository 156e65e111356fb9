package dev.modelberth.arena;

import java.util.Collection;

/**
 * The evidence that a model is weaker than a bar, as a test that may be checked after every battle.
 *
 * <p>Three gamblers bet that the model will score less than one at the bar would, with stakes that
 * suit shortfalls of about 20, 45 and 100 points. If the model is at the bar or above, the chance
 * that their mean wealth <em>ever</em> grows twentyfold is at most 1 in 20 (Ville's inequality),
 * whatever the opponents and however many ties there are.
 *
 * <p>The components are the logarithms of their wealth. They add up over battles, in any order, so
 * a database can keep them as sums.
 */
public record Evidence(double cautious, double steady, double bold) {
  /** Before any battle. */
  public static final Evidence NONE = new Evidence(0, 0, 0);

  /** The usual bar: the median rating of the models in play, or 1000 if none is rated. */
  public static double bar(Collection<Rating> inPlay) {
    double[] sorted = inPlay.stream().mapToDouble(Rating::rating).sorted().toArray();
    return sorted.length == 0
        ? Elo.CENTER
        : (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  /**
   * The score that a model at the bar would expect against an opponent. An opponent counts as below
   * the bar only as far as its whole interval does, so that its bad luck is not held against
   * whoever meets it next.
   */
  public static double par(double bar, Rating opponent) {
    return Elo.expectedScore(bar - Math.max(opponent.rating(), Math.min(opponent.upper(), bar)));
  }

  /**
   * The evidence after one more battle.
   *
   * @param par the score that a model at the bar would expect, fixed before the vote was known
   * @param score 1 for a win, 0 for a loss, and a half for a tie
   */
  public Evidence after(double par, double score) {
    if (!(par >= 0 && par <= 1 && score >= 0 && score <= 1)) {
      throw new IllegalArgumentException(
          "A par and a score are from 0 to 1, not " + par + " and " + score + ".");
    }
    double shortfall = par - score;
    return new Evidence(
        cautious + Math.log1p(0.12 * shortfall),
        steady + Math.log1p(0.26 * shortfall),
        bold + Math.log1p(0.56 * shortfall));
  }

  /** The e-value: how many times over the gamblers have multiplied their stake. */
  public double odds() {
    return (Math.exp(cautious) + Math.exp(steady) + Math.exp(bold)) / 3;
  }

  /** Whether the model is shown to be weaker, at this risk of ever saying so wrongly. */
  public boolean showsWeaker(double risk) {
    if (!(risk > 0 && risk < 1)) {
      throw new IllegalArgumentException("A risk is between 0 and 1, not " + risk + ".");
    }
    return odds() >= 1 / risk;
  }
}
