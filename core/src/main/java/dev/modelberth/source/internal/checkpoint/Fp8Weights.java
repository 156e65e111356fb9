package dev.modelberth.source.internal.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.weights.DType;
import dev.modelberth.source.internal.weights.EditedRows;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.StoredTensor;
import dev.modelberth.source.internal.weights.TensorCache;
import dev.modelberth.source.internal.weights.TensorRows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Gives a model's tensors as floats. FP8 weights are multiplied by their scales as they are read.
 */
final class Fp8Weights {
  private static final Set<String> METHODS = Set.of("fp8", "compressed-tensors", "fbgemm_fp8");

  /** Scales of activations and of the cache, which mean nothing to other weights. */
  private static final Pattern OTHER_SCALES =
      Pattern.compile(".*\\.(input_scale|activation_scale|input_scale_ub|[qkv]_scale)");

  private static final Set<DType> SCALE_TYPES =
      Set.of(DType.F32, DType.BF16, DType.F16, DType.U8, DType.F8_E8M0);

  private final String repository;
  private final JsonNode quantization;
  private final Map<String, StoredTensor> tensors;
  private final Map<StoredTensor, StoredTensor> scales = new HashMap<>();
  private final TensorCache cache;

  /** That of what stayed unquantized, which is the one that the model runs in. */
  private final FloatFormat format;

  /** Takes the scales out of {@code tensors}. */
  Fp8Weights(ModelSnapshot snapshot, ModelConfig config, Map<String, StoredTensor> tensors) {
    this.repository = snapshot.base().orElse(snapshot).repository();
    this.quantization = config.either("quantization_config");
    this.tensors = tensors;
    this.cache = new TensorCache(snapshot);
    StoredTensor embedding = tensors.get(StoredModel.EMBEDDING);
    this.format =
        embedding != null && embedding.dtype().isWeightType()
            ? embedding.values().format()
            : FloatFormat.BF16;
    // A transform rotates the activations too, so the weights alone are another model.
    if (config.quantization().filter(METHODS::contains).isEmpty()
        || !quantization.path("transform_config").isEmpty()) {
      return;
    }
    Map.copyOf(tensors)
        .forEach(
            (name, weight) -> {
              // Despite its name, weight_scale_inv multiplies too.
              String scale =
                  tensors.containsKey(name + "_scale_inv") ? name + "_scale_inv" : name + "_scale";
              if (weight.dtype() == DType.F8_E4M3
                  && weight.shape().size() == 2
                  && tensors.containsKey(scale)) {
                scales.put(weight, tensors.remove(scale));
              }
            });
    tensors.keySet().removeIf(name -> !scales.isEmpty() && OTHER_SCALES.matcher(name).matches());
  }

  /** Whether there are FP8 weights, and no other quantized ones. */
  boolean areAll() {
    return !scales.isEmpty()
        && tensors.values().stream()
            .allMatch(it -> it.dtype().isWeightType() || scales.containsKey(it));
  }

  TensorRows values(StoredTensor weight) {
    StoredTensor scale = scales.get(weight);
    if (scale == null && !weight.dtype().isWeightType()) {
      throw new InvalidModelException(
          "%s in %s is %s. Only BF16, F16 and F32 weights can be quantized, and FP8 ones with their scales."
              .formatted(weight.name(), repository, weight.dtype()));
    } else if (scale == null) {
      return weight.values();
    }
    Block block = blockOf(weight, scale);
    int across = Math.floorDiv(weight.columns() - 1, block.columns) + 1;
    // As one row, the scales of any shape are found by one index.
    StoredTensor flat =
        new StoredTensor(
            scale.name(),
            scale.dtype(),
            List.of(scale.elements()),
            scale.file(),
            scale.offset(),
            scale.length());
    return new EditedRows(
        weight.values(),
        format,
        (first, count, rows) -> {
          float[] factors = cache.get(flat, false)[0];
          for (int r = 0; r < count; r++) {
            scaleRow(rows[r], block.columns, factors, (first + r) / block.rows * across);
          }
        });
  }

  private static void scaleRow(float[] row, int width, float[] factors, int at) {
    for (int from = 0; from < row.length; from += width) {
      float factor = factors[at + from / width];
      int to = Math.min(row.length, from + width);
      for (int j = from; j < to; j++) {
        row[j] *= factor;
      }
    }
  }

  /** The weights that share a scale. */
  private record Block(int rows, int columns) {
    boolean fits(StoredTensor weight, StoredTensor scale) {
      return rows > 0
          && columns > 0
          && scale
              .shape()
              .equals(
                  List.of((weight.rows() - 1L) / rows + 1, (weight.columns() - 1L) / columns + 1));
    }
  }

  /** Blocks at the edge are partial, so their size comes from the config and never from shapes. */
  private Block blockOf(StoredTensor weight, StoredTensor scale) {
    List<JsonNode> sizes = new ArrayList<>(quantization.findValues("block_structure"));
    sizes.add(quantization.path("weight_block_size"));
    List<Block> blocks =
        sizes.stream()
            .filter(JsonNode::isArray)
            .map(size -> new Block(size.path(0).asInt(), size.path(1).asInt()))
            .toList();
    Optional<Block> block = blocks.stream().filter(it -> it.fits(weight, scale)).findFirst();
    if (block.isEmpty() && scale.elements() == 1 && blocks.isEmpty()) {
      block = Optional.of(new Block(weight.rows(), weight.columns()));
    } else if (block.isEmpty()
        && scale.elements() == weight.rows()
        && scale.shape().indexOf((long) weight.rows()) == 0) {
      block = Optional.of(new Block(1, weight.columns()));
    }
    return block
        .filter(it -> SCALE_TYPES.contains(scale.dtype()) && !scale.columnMajor())
        .orElseThrow(
            () ->
                new InvalidModelException(
                    "%s in %s is %s %s, which is no scale for the whole of %s, for its rows, or for the blocks that config.json gives."
                        .formatted(
                            scale.name(),
                            repository,
                            scale.dtype(),
                            scale.shape(),
                            weight.shape())));
  }
}
