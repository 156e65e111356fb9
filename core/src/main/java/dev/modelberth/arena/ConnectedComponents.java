package dev.modelberth.arena;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The sets of models that chains of battles link. Votes fix only differences within a group, so
 * each has a center that ratings are measured from: the anchor, or else the mean.
 */
final class ConnectedComponents {
  private final int[] groupOf;
  private final int[][] members;
  // Each model's weight in the center of its group.
  private final double[] shares;

  /** The anchor is a model's index, or negative if there is none. */
  ConnectedComponents(BattleGraph graph, int anchor) {
    int[] parents = new int[graph.size()];
    Arrays.setAll(parents, model -> model);
    for (int edge = 0; edge < graph.edges(); edge++) {
      int left = root(parents, graph.left[edge]);
      int right = root(parents, graph.right[edge]);
      parents[Math.max(left, right)] = Math.min(left, right);
    }
    Map<Integer, List<Integer>> byRoot = new LinkedHashMap<>();
    for (int model = 0; model < parents.length; model++) {
      byRoot.computeIfAbsent(root(parents, model), unused -> new ArrayList<>()).add(model);
    }
    int anchored = anchor < 0 ? -1 : root(parents, anchor);
    members =
        byRoot.values().stream()
            .map(group -> group.stream().mapToInt(Integer::intValue).toArray())
            .sorted(
                Comparator.comparing((int[] group) -> group[0] != anchored)
                    .thenComparingInt(group -> -group.length))
            .toArray(int[][]::new);

    groupOf = new int[parents.length];
    shares = new double[parents.length];
    for (int group = 0; group < members.length; group++) {
      for (int model : members[group]) {
        groupOf[model] = group;
        shares[model] = anchor >= 0 && group == 0 ? 0 : 1.0 / members[group].length;
      }
    }
    if (anchor >= 0) {
      shares[anchor] = 1;
    }
  }

  int count() {
    return members.length;
  }

  int of(int model) {
    return groupOf[model];
  }

  int[] members(int group) {
    return members[group];
  }

  double[] shares() {
    return shares;
  }

  /** Each model's value, less that of its group's center. */
  double[] centered(double[] values) {
    double[] centers = new double[members.length];
    for (int model = 0; model < values.length; model++) {
      centers[groupOf[model]] += shares[model] * values[model];
    }
    double[] centered = new double[values.length];
    Arrays.setAll(centered, model -> values[model] - centers[groupOf[model]]);
    return centered;
  }

  private static int root(int[] parents, int model) {
    int at = model;
    while (parents[at] != at) {
      parents[at] = parents[parents[at]];
      at = parents[at];
    }
    return at;
  }
}
