package dev.modelberth.kubernetes.internal.kserve;

import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.source.ModelInfo;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Whether the cluster has nodes for a placement, free or not. */
public final class NodeCapacity {
  private NodeCapacity() {}

  /**
   * Why no node could ever run the model as placed. Empty if one could, or if we may not see nodes.
   */
  public static Optional<String> lacking(
      ApiClient api, PlacementSpec placement, Optional<ModelInfo> model) {
    long parameters = model.map(ModelInfo::parameters).orElse(0L);
    if (parameters > placement.maxParameters()) {
      return Optional.of(
          String.format(
              Locale.ROOT,
              "the placement on %s takes up to %,d parameters, and the model has %,d",
              placement,
              placement.maxParameters(),
              parameters));
    }
    if (placement.scalesFromZero()
        || (placement.gpu().isEmpty() && placement.pod().nodeSelector().isEmpty())) {
      return Optional.empty();
    }
    Optional<List<Node>> nodes =
        api.callUnless(
            Set.of(403),
            Optional.empty(),
            "list nodes",
            c ->
                Optional.of(
                    c.nodes().withLabels(placement.pod().nodeSelector()).list().getItems()));
    return nodes.flatMap(matching -> lacking(matching, placement));
  }

  private static Optional<String> lacking(List<Node> nodes, PlacementSpec placement) {
    String labelled =
        placement.pod().nodeSelector().isEmpty()
            ? ""
            : " labelled " + new TreeMap<>(placement.pod().nodeSelector());
    String none = "the cluster has no node" + labelled;
    if (placement.gpu().isEmpty()) {
      return nodes.isEmpty() ? Optional.of(none) : Optional.empty();
    }
    String resource = placement.gpu().get().resource();
    int most = nodes.stream().mapToInt(node -> count(node, resource)).max().orElse(0);
    if (most == 0) {
      return Optional.of(none + " with " + resource);
    }
    return most < placement.gpuCount()
        ? Optional.of("%s with %s; the largest has %s".formatted(none, placement, most))
        : Optional.empty();
  }

  /** Capacity, because a GPU that is unhealthy for now is not allocatable. */
  private static int count(Node node, String resource) {
    Quantity amount = node.getStatus().getCapacity().get(resource);
    return amount == null ? 0 : amount.getNumericalAmount().intValue();
  }
}
