package dev.modelberth.kubernetes.internal.kserve;

import dev.modelberth.kubernetes.Engine;
import dev.modelberth.kubernetes.Gpu;
import dev.modelberth.kubernetes.Placement;
import dev.modelberth.kubernetes.internal.workload.PodResources;
import dev.modelberth.quantize.Recipe;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** What a {@link Placement} asks for, with the defaults filled in. */
public record PlacementSpec(
    PodResources pod,
    int tensorParallel,
    int replicas,
    long maxParameters,
    boolean scalesFromZero,
    Optional<Engine> engine,
    Optional<String> image,
    Optional<String> runtime,
    Optional<Recipe> recipe,
    OptionalInt contextLength,
    List<String> arguments) {
  public Optional<Gpu> gpu() {
    return Optional.ofNullable(pod.gpu());
  }

  public int gpuCount() {
    return pod.gpuCount();
  }

  /** Whether KServe would run its CPU image on these GPUs: it knows only NVIDIA's. */
  boolean onOtherGpu() {
    return gpu()
        .filter(gpu -> !gpu.equals(Gpu.NVIDIA) && !gpu.resource().startsWith("nvidia.com/mig"))
        .isPresent();
  }

  @Override
  public String toString() {
    return gpu().map(gpu -> gpuCount() + " " + gpu.resource()).orElse("CPUs");
  }
}
