package dev.modelberth.arena;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * A tally as arrays, with an edge for each pair and length gap. Models and edges are sorted, so the
 * order of the votes can't change even the rounding of a fit.
 */
final class BattleGraph {
  private final String[] names;

  // By edge. The left model has the lower index, and edges are in order of it.
  final int[] left;
  final int[] right;
  final byte[] gap;
  final int[] leftWins;
  final int[] rightWins;
  final int[] ties;

  // By model.
  final long[] battlesOf;
  final long[] winsOf;
  final long[] tiesOf;

  BattleGraph(Tally tally) {
    List<String> models = tally.models();
    names = models.toArray(String[]::new);
    Arrays.sort(names);
    int[] index = models.stream().mapToInt(this::indexOf).toArray();
    int[] order = sortedCells(tally, index);

    left = new int[order.length];
    right = new int[order.length];
    gap = new byte[order.length];
    leftWins = new int[order.length];
    rightWins = new int[order.length];
    ties = new int[order.length];
    battlesOf = new long[names.length];
    winsOf = new long[names.length];
    tiesOf = new long[names.length];
    for (int edge = 0; edge < order.length; edge++) {
      int cell = order[edge];
      int first = index[tally.first(cell)];
      int second = index[tally.second(cell)];
      boolean swap = first > second;
      left[edge] = Math.min(first, second);
      right[edge] = Math.max(first, second);
      gap[edge] = (byte) (swap ? -tally.gap(cell) : tally.gap(cell));
      leftWins[edge] = swap ? tally.secondWins(cell) : tally.firstWins(cell);
      rightWins[edge] = swap ? tally.firstWins(cell) : tally.secondWins(cell);
      ties[edge] = tally.ties(cell);
      credit(left[edge], leftWins[edge], edge);
      credit(right[edge], rightWins[edge], edge);
    }
  }

  int size() {
    return names.length;
  }

  int edges() {
    return left.length;
  }

  long battles(int edge) {
    return (long) leftWins[edge] + rightWins[edge] + ties[edge];
  }

  String name(int model) {
    return names[model];
  }

  int indexOf(String name) {
    return Arrays.binarySearch(names, name);
  }

  private void credit(int model, int wins, int edge) {
    battlesOf[model] += battles(edge);
    winsOf[model] += wins;
    tiesOf[model] += ties[edge];
  }

  private static int[] sortedCells(Tally tally, int[] index) {
    IntUnaryOperator first = cell -> index[tally.first(cell)];
    IntUnaryOperator second = cell -> index[tally.second(cell)];
    int[] order = new int[tally.cells()];
    Arrays.setAll(order, cell -> cell);
    order =
        stableSort(
            order,
            2 * Tally.MAX_LENGTH_GAP + 1,
            cell ->
                Tally.MAX_LENGTH_GAP
                    + Integer.signum(second.applyAsInt(cell) - first.applyAsInt(cell))
                        * tally.gap(cell));
    order =
        stableSort(
            order, index.length, cell -> Math.max(first.applyAsInt(cell), second.applyAsInt(cell)));
    return stableSort(
        order, index.length, cell -> Math.min(first.applyAsInt(cell), second.applyAsInt(cell)));
  }

  /** A counting sort of the numbers from 0 to {@code items.length}, by a key below {@code keys}. */
  private static int[] stableSort(int[] items, int keys, IntUnaryOperator key) {
    int[] next = new int[keys + 1];
    for (int item = 0; item < items.length; item++) {
      next[key.applyAsInt(item) + 1]++;
    }
    for (int i = 0; i < keys; i++) {
      next[i + 1] += next[i];
    }
    int[] sorted = new int[items.length];
    for (int item : items) {
      sorted[next[key.applyAsInt(item)]++] = item;
    }
    return sorted;
  }
}
