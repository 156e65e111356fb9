package dev.modelberth.quantize.internal.scaling;

import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import java.util.ArrayList;
import java.util.List;

/**
 * The rows from which column factors are measured. They depend on shapes alone, and come in a few
 * runs, since each run is a request to the Hub.
 */
final class RowSample {
  private static final int MOST_ROWS = 512;

  /** Sampled rows are fetched twice, so this keeps the whole fetch under 1.5 times the source. */
  private static final double MOST_SHARE = 0.45;

  private static final int MOST_MATRICES = 8;
  private static final int MOST_RUN_BYTES = 2 << 20;

  /** The rows of a head are alike, so attention is sampled in several places. */
  private static final int ATTENTION_RUNS = 4;

  record Run(Tensor tensor, int first, int count) {}

  private RowSample() {}

  /** Samples matrices that have the same columns, each in proportion to its rows. */
  static List<Run> of(List<Tensor> matrices) {
    List<Tensor> chosen = new ArrayList<>();
    int count = Math.min(MOST_MATRICES, matrices.size());
    for (int i = 0; i < count; i++) {
      // Gates and ups alternate, and an even stride would see only one kind.
      int at = i * matrices.size() / count;
      chosen.add(matrices.get(matrices.size() >= 2 * count ? (at & ~1) + i % 2 : at));
    }
    double share = Math.min(MOST_SHARE, MOST_ROWS / (double) rows(chosen));
    List<Run> runs = new ArrayList<>();
    for (Tensor matrix : chosen) {
      int parts = isAttention(matrix.role()) ? ATTENTION_RUNS : 1;
      int length = (int) (matrix.rows() * share / parts);
      int longest = Math.max(1, MOST_RUN_BYTES / matrix.rowBytes());
      for (int part = 0; part < parts; part++) {
        int first = matrix.rows() / parts * part;
        for (int done = 0; done < length; done += longest) {
          runs.add(new Run(matrix, first + done, Math.min(longest, length - done)));
        }
      }
    }
    return runs;
  }

  private static long rows(List<Tensor> matrices) {
    return matrices.stream().mapToLong(Tensor::rows).sum();
  }

  private static boolean isAttention(Role role) {
    return role == Role.QUERY
        || role == Role.KEY
        || role == Role.VALUE
        || role == Role.QUERY_KEY_VALUE;
  }
}
