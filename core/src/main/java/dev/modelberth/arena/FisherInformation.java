package dev.modelberth.arena;

import java.util.Arrays;
import java.util.random.RandomGenerator;

/**
 * The Fisher information of the strengths: a graph Laplacian with a weight for each edge. One model
 * in each group is pinned to make it invertible, which changes no difference within the group.
 *
 * <p>It is solved by conjugate gradients, at a cost that follows the edges. Models meet only their
 * contemporaries, so the graph can be a long band on which that converges slowly. The
 * preconditioner therefore adds an exact solve over a few clusters of neighbors.
 */
final class FisherInformation {
  private static final int CLUSTERS = 200;

  private final BattleGraph graph;
  private final double[] weights;
  private final double[] own;
  private final double[] pins;
  private final int[] edgesEnd;
  private final int[] clusterOf;
  private final int clusters;
  private Cholesky coarse = new Cholesky(new double[0][]);

  FisherInformation(BattleGraph graph, ConnectedComponents groups) {
    this.graph = graph;
    weights = new double[graph.edges()];
    own = new double[graph.size()];
    pins = new double[graph.size()];
    for (int group = 0; group < groups.count(); group++) {
      int busiest = groups.members(group)[0];
      for (int model : groups.members(group)) {
        busiest = graph.battlesOf[model] > graph.battlesOf[busiest] ? model : busiest;
      }
      pins[busiest] = graph.battlesOf[busiest] / 4.0;
    }
    edgesEnd = new int[graph.size()];
    for (int edge = 0; edge < graph.edges(); edge++) {
      edgesEnd[graph.left[edge]] = edge + 1;
    }
    clusters = Math.min(CLUSTERS, (graph.size() + 3) / 4);
    clusterOf = cluster(graph, clusters);
  }

  /** The weights, by edge. Call {@link #refresh} after writing to them. */
  double[] weights() {
    return weights;
  }

  void refresh() {
    Arrays.fill(own, 0);
    for (int edge = 0; edge < weights.length; edge++) {
      own[graph.left[edge]] += weights[edge];
      own[graph.right[edge]] += weights[edge];
    }
    coarse = factor(clusterOf, clusters);
  }

  /** The weight of one model's battles. */
  double own(int model) {
    return own[model];
  }

  double diagonal(int model) {
    return own[model] + pins[model];
  }

  /** The whole matrix, factored. The cost is cubic in the number of models. */
  Cholesky factor() {
    int[] identity = new int[graph.size()];
    Arrays.setAll(identity, model -> model);
    return factor(identity, identity.length);
  }

  /** The x for which this matrix times x is b, to a relative tolerance. */
  double[] solve(double[] b, double tolerance) {
    double[] x = new double[b.length];
    double[] residual = b.clone();
    double[] direction = precondition(residual);
    double error = Vectors.dot(residual, direction);
    double goal = error * tolerance * tolerance;
    for (int i = 0; i < 10 * b.length && error > goal; i++) {
      double[] image = times(direction);
      double distance = error / Vectors.dot(direction, image);
      Vectors.addScaled(x, distance, direction);
      Vectors.addScaled(residual, -distance, image);
      double[] next = precondition(residual);
      double nextError = Vectors.dot(residual, next);
      Vectors.addScaled(next, nextError / error, direction);
      direction = next;
      error = nextError;
    }
    return x;
  }

  /** A random vector whose covariance is this matrix. */
  double[] noise(RandomGenerator random) {
    double[] noise = new double[own.length];
    Arrays.setAll(noise, model -> Math.copySign(Math.sqrt(pins[model]), random.nextInt()));
    for (int edge = 0; edge < weights.length; edge++) {
      double term = Math.sqrt(weights[edge]) * ((random.nextInt() >> 31) | 1);
      noise[graph.left[edge]] += term;
      noise[graph.right[edge]] -= term;
    }
    return noise;
  }

  private double[] times(double[] x) {
    double[] product = new double[x.length];
    int[] right = graph.right;
    int edge = 0;
    for (int model = 0; model < x.length; model++) {
      double value = x[model];
      double sum = diagonal(model) * value;
      for (int end = edgesEnd[model]; edge < end; edge++) {
        sum -= weights[edge] * x[right[edge]];
        product[right[edge]] -= weights[edge] * value;
      }
      product[model] += sum;
    }
    return product;
  }

  private double[] precondition(double[] residual) {
    double[] sums = new double[clusters];
    for (int model = 0; model < residual.length; model++) {
      sums[clusterOf[model]] += residual[model];
    }
    coarse.solve(sums);
    double[] guess = new double[residual.length];
    for (int model = 0; model < guess.length; model++) {
      guess[model] = residual[model] / diagonal(model) + sums[clusterOf[model]];
    }
    return guess;
  }

  /** Factors the matrix that results when the models of each part move as one. */
  private Cholesky factor(int[] partOf, int parts) {
    double[][] matrix = new double[parts][parts];
    for (int model = 0; model < pins.length; model++) {
      matrix[partOf[model]][partOf[model]] += pins[model];
    }
    for (int edge = 0; edge < weights.length; edge++) {
      int a = partOf[graph.left[edge]];
      int b = partOf[graph.right[edge]];
      if (a != b) {
        matrix[a][a] += weights[edge];
        matrix[b][b] += weights[edge];
        matrix[Math.min(a, b)][Math.max(a, b)] -= weights[edge];
      }
    }
    return new Cholesky(matrix);
  }

  /** Grows clusters from evenly spaced seeds, one ring of neighbors at a time. */
  private static int[] cluster(BattleGraph graph, int clusters) {
    int[] clusterOf = new int[graph.size()];
    Arrays.fill(clusterOf, -1);
    for (int cluster = 0; cluster < clusters; cluster++) {
      clusterOf[(int) ((long) cluster * clusterOf.length / clusters)] = cluster;
    }
    int[] before;
    do {
      before = clusterOf.clone();
      for (int edge = 0; edge < graph.edges(); edge++) {
        int left = graph.left[edge];
        int right = graph.right[edge];
        if (clusterOf[left] < 0) {
          clusterOf[left] = before[right];
        }
        if (clusterOf[right] < 0) {
          clusterOf[right] = before[left];
        }
      }
    } while (!Arrays.equals(before, clusterOf));
    // What is left lies in small groups that no seed fell in.
    Arrays.setAll(clusterOf, model -> Math.max(0, clusterOf[model]));
    return clusterOf;
  }
}
