package dev.modelberth.source.internal.checkpoint;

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
 * @param producer a norm, whose output {@code i} is element {@code i}; or an up projection, whose
 *     output {@code i} is row {@code i}
 * @param producerBias scaled like the producer, if it has one
 * @param consumers includes a router, which is not quantized but must be rescaled
 */
public record FoldingGroup(Tensor producer, @Nullable Tensor producerBias, List<Tensor> consumers) {
  private record TensorKey(Role role, int layer, int expert) {}

  /** Finds, from roles alone, which tensor feeds which matrices. */
  static List<FoldingGroup> in(List<Tensor> tensors) {
    Map<TensorKey, Tensor> biases = new HashMap<>();
    Map<TensorKey, List<Tensor>> readers = new HashMap<>();
    // Without a gate the activation comes between up and down, and a factor can't pass through it.
    boolean gated =
        tensors.stream().anyMatch(it -> it.role() == Role.GATE || it.role() == Role.EXPERT_GATE);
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
        groups.add(new FoldingGroup(tensor, biases.get(keyOf(tensor)), List.copyOf(consumers)));
      }
    }
    return List.copyOf(groups);
  }

  private static TensorKey keyOf(Tensor tensor) {
    return new TensorKey(tensor.role(), tensor.layer(), tensor.expert());
  }

  private static @Nullable TensorKey producerOf(Tensor tensor) {
    int layer = tensor.layer();
    return switch (tensor.role()) {
      case QUERY, KEY, VALUE -> new TensorKey(Role.ATTENTION_NORM, layer, Tensor.NONE);
      case GATE, UP, ROUTER, EXPERT_GATE, EXPERT_UP, SHARED_GATE, SHARED_UP ->
          new TensorKey(Role.MLP_NORM, layer, Tensor.NONE);
      case DOWN -> new TensorKey(Role.UP, layer, Tensor.NONE);
      case SHARED_DOWN -> new TensorKey(Role.SHARED_UP, layer, Tensor.NONE);
      case EXPERT_DOWN -> new TensorKey(Role.EXPERT_UP, layer, tensor.expert());
      default -> null;
    };
  }
}
