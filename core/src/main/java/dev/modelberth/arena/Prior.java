package dev.modelberth.arena;

import java.util.Arrays;

/**
 * Imaginary ties, only where a fit would otherwise be infinite.
 *
 * <p>Draw an arrow from each model to those that it has beaten or tied. A finite maximum needs a
 * way back along arrows for every arrow. So the models fall into tiers, the strongly connected
 * components, and each tier gets one tie, shared among its battles with other tiers. A pull towards
 * the mean would do the job too, but over a long history of improving models it flattens the trend.
 */
final class Prior {
  private final BattleGraph graph;
  private final int[] tierOf;
  private final long[] battlesOutside;

  Prior(BattleGraph graph) {
    this.graph = graph;
    this.tierOf = tiers(graph);
    this.battlesOutside = new long[graph.size()];
    for (int edge = 0; edge < graph.edges(); edge++) {
      int left = tierOf[graph.left[edge]];
      int right = tierOf[graph.right[edge]];
      if (left != right) {
        battlesOutside[left] += graph.battles(edge);
        battlesOutside[right] += graph.battles(edge);
      }
    }
  }

  double ties(int edge) {
    int left = tierOf[graph.left[edge]];
    int right = tierOf[graph.right[edge]];
    return left == right
        ? 0
        : (double) graph.battles(edge) / Math.min(battlesOutside[left], battlesOutside[right]);
  }

  /** Kosaraju's algorithm. A tier is named by one of its models. */
  private static int[] tiers(BattleGraph graph) {
    int[] finished = new int[graph.size()];
    Search forward = new Search(graph, graph.leftWins, graph.rightWins, finished);
    for (int model = 0; model < graph.size(); model++) {
      forward.visit(model);
    }
    Search backward = new Search(graph, graph.rightWins, graph.leftWins, new int[graph.size()]);
    for (int i = finished.length - 1; i >= 0; i--) {
      backward.visit(finished[i]);
    }
    return backward.reachedFrom;
  }

  /** A depth-first search with its own stack, since a chain of models can be long. */
  private static final class Search {
    final int[] reachedFrom;
    private final int[] finished;
    private final int[] next;
    private final int[] end;
    private final int[] targets;
    private final int[] stack;
    private int finishedCount;

    Search(BattleGraph graph, int[] rightward, int[] leftward, int[] finished) {
      this.finished = finished;
      reachedFrom = new int[graph.size()];
      Arrays.fill(reachedFrom, -1);
      stack = new int[graph.size()];
      end = new int[graph.size()];
      for (int edge = 0; edge < graph.edges(); edge++) {
        end[graph.left[edge]] += Integer.signum(rightward[edge] | graph.ties[edge]);
        end[graph.right[edge]] += Integer.signum(leftward[edge] | graph.ties[edge]);
      }
      int arrows = 0;
      for (int model = 0; model < end.length; model++) {
        arrows += end[model];
        end[model] = arrows;
      }
      next = end.clone();
      targets = new int[arrows];
      for (int edge = 0; edge < graph.edges(); edge++) {
        if ((rightward[edge] | graph.ties[edge]) != 0) {
          targets[--next[graph.left[edge]]] = graph.right[edge];
        }
        if ((leftward[edge] | graph.ties[edge]) != 0) {
          targets[--next[graph.right[edge]]] = graph.left[edge];
        }
      }
    }

    void visit(int start) {
      if (reachedFrom[start] >= 0) {
        return;
      }
      reachedFrom[start] = start;
      stack[0] = start;
      int depth = 0;
      while (depth >= 0) {
        int model = stack[depth];
        if (next[model] == end[model]) {
          finished[finishedCount++] = model;
          depth--;
        } else {
          int target = targets[next[model]++];
          if (reachedFrom[target] < 0) {
            reachedFrom[target] = start;
            stack[++depth] = target;
          }
        }
      }
    }
  }
}
