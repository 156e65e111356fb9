package dev.modelberth.source.internal.checkpoint;

import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A tensor and all the matrices that read its output. The model computes the same if output {@code
 * i} of the producer is multiplied by a factor, and column {@code i} of every consumer is divided
 * by it.
 *
 * @param producer a norm, whose output {@code i} is element {@code i}; or an up or value
 *     projection, whose output {@code i} is row {@code i}, after any rows that are fused with it
 * @param producerBias scaled like the producer, if it has one
 * @param consumers includes a router, which is not quantized but must be rescaled
 * @param offset what the model adds to a norm's weight before it multiplies by it
 * @param sharing which output each of the consumers' columns reads
 */
public record FoldingGroup(
    Tensor producer,
    @Nullable Tensor producerBias,
    List<Tensor> consumers,
    float offset,
    Sharing sharing) {
  /** Each head of {@code headSize} outputs is read by {@code readers} heads in a row. */
  public record Sharing(int headSize, int readers) {
    static final Sharing NONE = new Sharing(1, 1);

    public int output(int column) {
      return column / (headSize * readers) * headSize + column % headSize;
    }
  }

  private record TensorKey(Role role, int layer, int expert) {}

  /** Finds, from roles alone, which tensor feeds which matrices. */
  static List<FoldingGroup> in(List<Tensor> tensors, float normOffset) {
    Map<TensorKey, Tensor> biases = new HashMap<>();
    Map<TensorKey, List<Tensor>> readers = new HashMap<>();
    // Without a gate the activation comes between up and down, and a factor can't pass through it.
    boolean gated =
        tensors.stream()
            .anyMatch(
                it ->
                    it.role() == Role.GATE
                        || it.role() == Role.GATE_UP
                        || it.role() == Role.EXPERT_GATE);
    for (Tensor tensor : tensors) {
      TensorKey producer = producerOf(tensor);
      if (tensor.bias()) {
        biases.put(keyOf(tensor), tensor);
      } else if (gated && producer != null) {
        readers.computeIfAbsent(producer, unused -> new ArrayList<>()).add(tensor);
      }
    }
    List<FoldingGroup> groups = new ArrayList<>();
    for (Tensor tensor : tensors) {
      List<Tensor> consumers = readers.get(keyOf(tensor));
      if (consumers != null && !tensor.bias()) {
        groups.add(
            new FoldingGroup(
                tensor,
                biases.get(keyOf(tensor)),
                List.copyOf(consumers),
                tensor.vector() ? normOffset : 0,
                Sharing.NONE));
      }
    }
    return List.copyOf(groups);
  }

  /** Each layer's values, which attention only mixes before its output matrix reads them. */
  static List<FoldingGroup> ofValues(List<Tensor> tensors, ModelConfig config) {
    Map<Integer, Tensor> values = new HashMap<>();
    Map<Integer, Tensor> biases = new HashMap<>();
    List<FoldingGroup> groups = new ArrayList<>();
    for (Tensor tensor : tensors) {
      Tensor producer = values.get(tensor.layer());
      if (tensor.role() == Role.VALUE || tensor.role() == Role.QUERY_KEY_VALUE) {
        (tensor.bias() ? biases : values).put(tensor.layer(), tensor);
      } else if (tensor.role() == Role.ATTENTION_OUTPUT && !tensor.bias() && producer != null) {
        Sharing sharing =
            new Sharing(tensor.columns() / config.heads(), config.heads() / config.kvHeads());
        groups.add(
            new FoldingGroup(producer, biases.get(tensor.layer()), List.of(tensor), 0, sharing));
      }
    }
    return List.copyOf(groups);
  }

  private static TensorKey keyOf(Tensor tensor) {
    Role role = tensor.role() == Role.GATE_UP ? Role.UP : tensor.role();
    return new TensorKey(role, tensor.layer(), tensor.expert());
  }

  private static @Nullable TensorKey producerOf(Tensor tensor) {
    int layer = tensor.layer();
    return switch (tensor.role()) {
      case QUERY, KEY, VALUE, QUERY_KEY_VALUE, QUERY_LATENT, KV_LATENT ->
          new TensorKey(Role.ATTENTION_NORM, layer, Tensor.NONE);
      case GATE, UP, GATE_UP, ROUTER, EXPERT_GATE, EXPERT_UP, SHARED_GATE, SHARED_UP ->
          new TensorKey(Role.MLP_NORM, layer, Tensor.NONE);
      case DOWN -> new TensorKey(Role.UP, layer, Tensor.NONE);
      case SHARED_DOWN -> new TensorKey(Role.SHARED_UP, layer, Tensor.NONE);
      case EXPERT_DOWN -> new TensorKey(Role.EXPERT_UP, layer, tensor.expert());
      default -> null;
    };
  }
}
