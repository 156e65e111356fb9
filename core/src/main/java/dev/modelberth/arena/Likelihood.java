package dev.modelberth.arena;

import java.util.Arrays;

/**
 * The Bradley-Terry likelihood of a graph, and Newton's method on it. The left model's log-odds are
 * its strength, less the right one's, plus a weight times the length gap.
 */
final class Likelihood {
  private static final int MAX_STEPS = 500;
  private static final double CONVERGED_LOGITS = 1e-6;
  private static final double STEP_TOLERANCE = 1e-3;
  private static final double FINAL_TOLERANCE = 1e-8;
  // A weak prior on the length weight, for votes in which length and model can't be told apart.
  private static final double LENGTH_PRECISION = 0.04;

  private final BattleGraph graph;
  private final ConnectedComponents groups;
  private final Prior prior;
  private final boolean controlLength;
  private final FisherInformation information;

  private final double[] strengths;
  private final double[] gradient;
  private double lengthWeight;
  private double lengthGradient;
  // The length weight's row of the information matrix, and its own diagonal entry.
  private final double[] lengthCoupling;
  private double lengthInformation;

  Likelihood(BattleGraph graph, ConnectedComponents groups, boolean controlLength) {
    this.graph = graph;
    this.groups = groups;
    this.prior = new Prior(graph);
    this.controlLength = controlLength;
    this.information = new FisherInformation(graph, groups);
    this.strengths = new double[graph.size()];
    this.gradient = new double[graph.size()];
    this.lengthCoupling = new double[graph.size()];
  }

  double[] strengths() {
    return strengths;
  }

  double lengthWeight() {
    return lengthWeight;
  }

  void maximize() {
    for (int i = 0; i < MAX_STEPS; i++) {
      differentiate();
      if (step() < CONVERGED_LOGITS) {
        return;
      }
    }
    throw new IllegalStateException("The ratings did not settle in " + MAX_STEPS + " steps.");
  }

  /** The variance of each strength about its group's center, at the maximum. */
  double[] variances(boolean approximate) {
    double[] variances =
        approximate ? Variances.sampled(information, groups) : Variances.exact(information, groups);
    if (controlLength) {
      double[] shift = information.solve(lengthCoupling, FINAL_TOLERANCE);
      double precision = lengthPrecision(shift);
      double[] centered = groups.centered(shift);
      for (int model = 0; model < variances.length; model++) {
        variances[model] += centered[model] * centered[model] / precision;
      }
    }
    // A score's variance is p(1 - p) less a quarter of the chance of a tie. The added 1, four
    // battles without a tie, keeps a few early ties from closing an interval.
    for (int model = 0; model < variances.length; model++) {
      double tieless = information.own(model);
      variances[model] *= (Math.max(0, tieless - graph.tiesOf[model] / 4.0) + 1) / (tieless + 1);
    }
    return variances;
  }

  private void differentiate() {
    Arrays.fill(gradient, 0);
    Arrays.fill(lengthCoupling, 0);
    lengthGradient = -LENGTH_PRECISION * lengthWeight;
    lengthInformation = LENGTH_PRECISION;
    double[] weights = information.weights();
    for (int edge = 0; edge < weights.length; edge++) {
      int left = graph.left[edge];
      int right = graph.right[edge];
      double gap = gap(edge);
      double imagined = prior.ties(edge);
      double battles = graph.battles(edge) + imagined;
      double expected = Elo.logistic(strengths[left] - strengths[right] + lengthWeight * gap);
      double surplus =
          graph.leftWins[edge] + (graph.ties[edge] + imagined) / 2 - battles * expected;
      double weight = battles * expected * (1 - expected);
      weights[edge] = weight;
      gradient[left] += surplus;
      gradient[right] -= surplus;
      if (controlLength) {
        lengthGradient += surplus * gap;
        lengthCoupling[left] += weight * gap;
        lengthCoupling[right] -= weight * gap;
        lengthInformation += weight * gap * gap;
      }
    }
    information.refresh();
  }

  /** Takes a Newton step, and returns the most that the full step changes any log-odds. */
  private double step() {
    double[] step = information.solve(gradient, controlLength ? FINAL_TOLERANCE : STEP_TOLERANCE);
    double lengthStep = 0;
    if (controlLength) {
      double[] shift = information.solve(lengthCoupling, FINAL_TOLERANCE);
      lengthStep = (lengthGradient - Vectors.dot(lengthCoupling, step)) / lengthPrecision(shift);
      Vectors.addScaled(step, -lengthStep, shift);
    }
    double largest = 0;
    for (int edge = 0; edge < graph.edges(); edge++) {
      double change = step[graph.left[edge]] - step[graph.right[edge]] + lengthStep * gap(edge);
      largest = Math.max(largest, Math.abs(change));
    }
    // A logistic term's curvature grows by at most e^d over a distance d, so this share of the step
    // always gains, with no line search. It tends to 1 near the maximum.
    double share = largest == 0 ? 1 : Math.log1p(largest) / largest;
    Vectors.addScaled(strengths, share, step);
    lengthWeight += share * lengthStep;
    return largest;
  }

  /** What is known of the length weight once the strengths are free to move: a Schur complement. */
  private double lengthPrecision(double[] shift) {
    return Math.max(LENGTH_PRECISION, lengthInformation - Vectors.dot(lengthCoupling, shift));
  }

  private double gap(int edge) {
    return graph.gap[edge] * (1.0 / Tally.MAX_LENGTH_GAP);
  }
}
