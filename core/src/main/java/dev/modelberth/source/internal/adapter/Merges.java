package dev.modelberth.source.internal.adapter;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.StoredTensor;
import dev.modelberth.source.internal.weights.TensorCache;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Wraps a tensor's rows in what an adapter does to them, after checking each part's shape. */
final class Merges {
  private static final int ROWS_PER_READ = 256;

  private final ModelSnapshot snapshot;
  private final AdapterConfig config;
  private final TensorCache cache;
  private final Set<StoredTensor> unused;
  private final Function<String, InvalidModelException> mismatch;

  /** Takes each tensor out of {@code unused} as it finds its place. */
  Merges(
      ModelSnapshot snapshot,
      AdapterConfig config,
      TensorCache cache,
      Set<StoredTensor> unused,
      Function<String, InvalidModelException> mismatch) {
    this.snapshot = snapshot;
    this.config = config;
    this.cache = cache;
    this.unused = unused;
    this.mismatch = mismatch;
  }

  Tensor into(Tensor tensor, AdapterTensors.Module module) {
    if (tensor.bias()) {
      return config.isSet("lora_bias")
              && !tensor.role().isNorm()
              && tensor.role() != Role.ROUTER_CORRECTION
          ? withBias(tensor, module)
          : tensor;
    }
    Tensor merged =
        module.parts().containsKey("trainable_tokens_delta") ? withTokens(tensor, module) : tensor;
    if (tensor.vector()
        || module.parts().keySet().stream().noneMatch(part -> part.startsWith("lora_"))) {
      return merged;
    }
    int rank = config.rank(module.name());
    boolean embedding = module.parts().containsKey("lora_embedding_A");
    // An embedding's inputs are its rows, and a linear layer's its columns.
    int inputs = embedding ? tensor.rows() : tensor.columns();
    int outputs = embedding ? tensor.columns() : tensor.rows();
    StoredTensor a = take(module, embedding ? "lora_embedding_A" : "lora_A", rank, inputs);
    StoredTensor b = take(module, embedding ? "lora_embedding_B" : "lora_B", outputs, rank);
    merged =
        withProduct(
            merged,
            () -> cache.get(a, false),
            () -> cache.get(b, true),
            embedding,
            0,
            config.scale(module.name()));
    if (!config.isSet("use_dora")) {
      return merged;
    }
    StoredTensor lengths = take(module, "lora_magnitude_vector", outputs);
    return embedding ? withColumnLengths(merged, lengths) : withRowLengths(merged, lengths);
  }

  /**
   * Merges an expert's share of the factors on gate_up_proj or down_proj, if these are the ones
   * that hold its matrix. Their names don't say which they are, but their shapes do.
   */
  Tensor intoExpert(Tensor tensor, AdapterTensors.Module module, int experts) {
    boolean down = tensor.role() == Role.EXPERT_DOWN;
    int rows = down ? tensor.rows() : 2 * tensor.rows();
    int columns = tensor.columns();
    StoredTensor storedA = module.parts().get("lora_A");
    StoredTensor storedB = module.parts().get("lora_B");
    if (storedA == null || storedB == null) {
      return tensor;
    }
    boolean straight = storedA.columns() == columns && storedB.rows() == rows;
    boolean crossed = storedA.columns() == rows && storedB.rows() == columns;
    if (!straight && !crossed) {
      return tensor;
    }
    boolean swapped = crossed && (!straight || config.swapsExpertFactors());
    String name =
        module.name().replaceFirst("\\.base_layer$", "") + (down ? ".down_proj" : ".gate_up_proj");
    int rank = config.rank(name);
    StoredTensor a = take(module, "lora_A", (long) experts * rank, storedA.columns());
    StoredTensor b = take(module, "lora_B", storedB.rows(), (long) experts * rank);
    int expert = tensor.expert();
    // An expert owns neighbouring rows of A, and columns of B that lie far apart.
    return withProduct(
        tensor,
        () -> every(1, expert * rank, rank, cache.get(a, false)),
        () -> every(experts, expert, rank, cache.get(b, true)),
        swapped,
        tensor.role() == Role.EXPERT_UP ? tensor.rows() : 0,
        config.scale(name));
  }

  private static float[][] every(int step, int start, int count, float[][] vectors) {
    return IntStream.range(0, count)
        .mapToObj(k -> vectors[start + k * step])
        .toArray(float[][]::new);
  }

  /**
   * Adds scale x BA, or its transpose, from row {@code firstRow} of that product on.
   *
   * @param a gives A's rows
   * @param b gives B's columns
   */
  private static Tensor withProduct(
      Tensor tensor,
      Supplier<float[][]> a,
      Supplier<float[][]> b,
      boolean transposed,
      int firstRow,
      float scale) {
    Supplier<float[][]> left = transposed ? a : b;
    Supplier<float[][]> right = transposed ? b : a;
    return tensor.edited(
        (first, count, rows) ->
            LowRankProduct.add(rows, count, left.get(), firstRow + first, scale, right.get()));
  }

  private Tensor withBias(Tensor bias, AdapterTensors.Module module) {
    StoredTensor delta = take(module, "lora_B.bias", bias.columns());
    float[][] one = {{1}};
    return withProduct(
        bias, () -> cache.get(delta, false), () -> one, false, 0, config.scale(module.name()));
  }

  /** Despite its name, the delta replaces the rows. */
  private Tensor withTokens(Tensor tensor, AdapterTensors.Module module) {
    List<Integer> tokens = config.tokens(module.name());
    StoredTensor values = take(module, "trainable_tokens_delta", tokens.size(), tensor.columns());
    Map<Integer, Integer> positions = new HashMap<>();
    for (int token : tokens) {
      if (token < 0 || token >= tensor.rows() || positions.put(token, positions.size()) != null) {
        throw mismatch.apply(
            "it trains token %d twice, or beyond the %d rows of %s. If the vocabulary was grown, save it with save_embedding_layers=True"
                .formatted(token, tensor.rows(), tensor.name()));
      }
    }
    return tensor.edited(
        (first, count, rows) -> {
          for (int r = 0; r < count; r++) {
            Integer position = positions.get(first + r);
            if (position != null) {
              System.arraycopy(cache.get(values, false)[position], 0, rows[r], 0, rows[r].length);
            }
          }
        });
  }

  /** DoRA gives each output's weights a length of their own. */
  private Tensor withRowLengths(Tensor tensor, StoredTensor lengths) {
    return tensor.edited(
        (first, count, rows) -> {
          float[] wanted = cache.get(lengths, false)[0];
          for (int r = 0; r < count; r++) {
            float[] row = rows[r];
            double squares = 0;
            for (float value : row) {
              squares += (double) value * value;
            }
            float factor = (float) (wanted[first + r] / Math.sqrt(squares));
            for (int j = 0; j < row.length; j++) {
              row[j] *= factor;
            }
          }
        });
  }

  /** An embedding's outputs are its columns, so it is read once more to measure them. */
  private Tensor withColumnLengths(Tensor tensor, StoredTensor lengths) {
    List<float[]> measured = new ArrayList<>();
    return tensor.edited(
        (first, count, rows) -> {
          float[] factors;
          synchronized (measured) {
            if (measured.isEmpty()) {
              measured.add(columnFactors(tensor, cache.get(lengths, false)[0]));
            }
            factors = measured.get(0);
          }
          for (int r = 0; r < count; r++) {
            for (int j = 0; j < factors.length; j++) {
              rows[r][j] *= factors[j];
            }
          }
        });
  }

  private float[] columnFactors(Tensor tensor, float[] wanted) {
    double[] squares = new double[wanted.length];
    for (int first = 0; first < tensor.rows(); first += ROWS_PER_READ) {
      int count = Math.min(ROWS_PER_READ, tensor.rows() - first);
      for (float[] row : tensor.source().read(snapshot, first, count)) {
        Arrays.setAll(squares, j -> squares[j] + (double) row[j] * row[j]);
      }
    }
    float[] factors = new float[wanted.length];
    for (int j = 0; j < factors.length; j++) {
      factors[j] = (float) (wanted[j] / Math.sqrt(squares[j]));
    }
    return factors;
  }

  private StoredTensor take(AdapterTensors.Module module, String part, long... shape) {
    StoredTensor tensor = module.parts().get(part);
    List<Long> expected = Arrays.stream(shape).boxed().toList();
    if (tensor == null) {
      throw mismatch.apply("it lacks %s.%s".formatted(module.name(), part));
    } else if (!tensor.shape().equals(expected)) {
      throw mismatch.apply(
          "%s has the shape %s, but the base and %s imply %s. Check that it was trained on this base"
              .formatted(tensor.name(), tensor.shape(), ModelFiles.ADAPTER_CONFIG, expected));
    }
    unused.remove(tensor);
    return tensor;
  }
}
