package dev.modelberth.source.internal;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds, from roles alone, which tensor feeds which matrices. */
final class Feeds {
  private record Place(Role role, int layer, int expert) {}

  private Feeds() {}

  static List<Feed> in(List<Tensor> tensors) {
    Map<Place, Tensor> biases = new HashMap<>();
    Map<Place, List<Tensor>> readers = new HashMap<>();
    // Without a gate the activation comes between up and down, and a factor can't pass through it.
    boolean gated =
        tensors.stream().anyMatch(it -> it.role() == Role.GATE || it.role() == Role.EXPERT_GATE);
    for (Tensor tensor : tensors) {
      Place producer = producerOf(tensor);
      if (tensor.bias()) {
        biases.put(placeOf(tensor), tensor);
      } else if (gated && producer != null) {
        readers.computeIfAbsent(producer, unused -> new ArrayList<>()).add(tensor);
      }
    }
    List<Feed> feeds = new ArrayList<>();
    for (Tensor tensor : tensors) {
      List<Tensor> consumers = readers.get(placeOf(tensor));
      if (consumers != null && !tensor.bias()) {
        feeds.add(new Feed(tensor, biases.get(placeOf(tensor)), List.copyOf(consumers)));
      }
    }
    return List.copyOf(feeds);
  }

  private static Place placeOf(Tensor tensor) {
    return new Place(tensor.role(), tensor.layer(), tensor.expert());
  }

  private static @Nullable Place producerOf(Tensor tensor) {
    int layer = tensor.layer();
    return switch (tensor.role()) {
      case QUERY, KEY, VALUE -> new Place(Role.ATTENTION_NORM, layer, Tensor.NONE);
      case GATE, UP, ROUTER, EXPERT_GATE, EXPERT_UP, SHARED_GATE, SHARED_UP ->
          new Place(Role.MLP_NORM, layer, Tensor.NONE);
      case DOWN -> new Place(Role.UP, layer, Tensor.NONE);
      case SHARED_DOWN -> new Place(Role.SHARED_UP, layer, Tensor.NONE);
      case EXPERT_DOWN -> new Place(Role.EXPERT_UP, layer, tensor.expert());
      default -> null;
    };
  }
}
