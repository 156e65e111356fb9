package dev.modelberth.kubernetes;

import dev.modelberth.kubernetes.internal.Checks;
import dev.modelberth.kubernetes.internal.kserve.PlacementSpec;
import dev.modelberth.kubernetes.internal.workload.PodResources;
import dev.modelberth.quantize.Recipe;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The hardware that a model runs on, and the server that runs it there. Immutable.
 *
 * <pre>{@code
 * Placement.on(Gpu.NVIDIA, 4).nodeSelector("pool", "h100").recipe(Recipe.fp8()).build()
 * }</pre>
 */
public final class Placement {
  private final Builder options;

  private Placement(Builder options) {
    this.options = options;
  }

  /** Each replica gets this many GPUs, all on one node. */
  public static Builder on(Gpu gpu, int count) {
    return new Builder(
        Objects.requireNonNull(gpu), Checks.between(count, 1, 1024, "The GPU count"));
  }

  public static Builder onCpu() {
    return new Builder(null, 0);
  }

  public Builder toBuilder() {
    return options.copy();
  }

  public Optional<Gpu> gpu() {
    return Optional.ofNullable(options.gpu);
  }

  public int gpuCount() {
    return options.gpuCount;
  }

  PlacementSpec spec() {
    int units = Math.max(1, options.gpuCount);
    return new PlacementSpec(
        new PodResources(
            Objects.requireNonNullElse(options.cpu, Integer.toString(3 * units)),
            Objects.requireNonNullElse(options.memory, 12 * units + "Gi"),
            options.gpu,
            options.gpuCount,
            options.nodeSelector,
            options.env,
            null,
            null),
        options.tensorParallel,
        options.replicas,
        options.maxParameters,
        options.scalesFromZero,
        Optional.ofNullable(options.engine),
        Optional.ofNullable(options.image),
        Optional.ofNullable(options.runtime),
        Optional.ofNullable(options.recipe),
        options.contextLength == 0 ? OptionalInt.empty() : OptionalInt.of(options.contextLength),
        options.arguments);
  }

  @Override
  public String toString() {
    return spec().toString();
  }

  /** Builds a {@link Placement}. */
  public static final class Builder {
    private final @Nullable Gpu gpu;
    private final int gpuCount;
    private final Map<String, String> nodeSelector = new HashMap<>();
    private final Map<String, String> env = new HashMap<>();
    private int tensorParallel;
    private int replicas = 1;
    private int contextLength;
    private long maxParameters = Long.MAX_VALUE;
    private boolean scalesFromZero;
    private List<String> arguments = List.of();
    private @Nullable Engine engine;
    private @Nullable String image;
    private @Nullable String runtime;
    private @Nullable Recipe recipe;
    private @Nullable String cpu;
    private @Nullable String memory;

    private Builder(@Nullable Gpu gpu, int gpuCount) {
      this.gpu = gpu;
      this.gpuCount = gpuCount;
      this.tensorParallel = Math.max(1, gpuCount);
    }

    /** By default llama.cpp for GGUF weights, and vLLM for all others. */
    public Builder engine(Engine engine) {
      this.engine = Objects.requireNonNull(engine);
      return this;
    }

    /**
     * The server's image, which runs exactly as named. llama.cpp needs one, and so does vLLM on any
     * GPU but NVIDIA's.
     */
    public Builder image(String image) {
      this.image = Checks.word(image, "image");
      return this;
    }

    /** The cluster's own ServingRuntime for vLLM, which takes the arguments of KServe's. */
    public Builder runtime(String name) {
      this.runtime = Checks.word(name, "runtime");
      return this;
    }

    /** The recipe for this hardware, in place of the pipeline's. */
    public Builder recipe(Recipe recipe) {
      this.recipe = Objects.requireNonNull(recipe);
      return this;
    }

    /**
     * How many GPUs vLLM splits each matrix over, by default all. With fewer, the groups of GPUs
     * share the layers as a pipeline.
     */
    public Builder tensorParallel(int gpus) {
      if (gpus < 1 || gpuCount == 0 || gpuCount % gpus != 0) {
        throw new IllegalArgumentException(
            "tensorParallel must divide the %s GPUs, but is %s.".formatted(gpuCount, gpus));
      }
      this.tensorParallel = gpus;
      return this;
    }

    /** vLLM's context, in tokens. By default, the submission's input and output together. */
    public Builder contextLength(int tokens) {
      this.contextLength = Checks.between(tokens, 1, Integer.MAX_VALUE, "contextLength");
      return this;
    }

    /** More arguments for the server. They come last, so they win over ours. */
    public Builder arguments(String... arguments) {
      this.arguments = List.of(arguments);
      return this;
    }

    public Builder env(String name, String value) {
      env.put(Checks.word(name, "A variable's name"), Objects.requireNonNull(value));
      return this;
    }

    /** Cores for each replica. By default 3 for each GPU, or 3 without one. */
    public Builder cpu(String cpu) {
      this.cpu = Checks.cpu(cpu);
      return this;
    }

    /** Memory for each replica. By default 12Gi for each GPU, or 12Gi without one. */
    public Builder memory(String memory) {
      this.memory = Checks.memory(memory);
      return this;
    }

    public Builder replicas(int replicas) {
      this.replicas = Checks.between(replicas, 1, 1000, "replicas");
      return this;
    }

    /** Runs only on nodes with this label, such as the one for a model of GPU. */
    public Builder nodeSelector(String label, String value) {
      nodeSelector.put(Checks.word(label, "nodeSelector"), Objects.requireNonNull(value));
      return this;
    }

    /** The largest model that fits. A larger one is skipped, and left to the next deployer. */
    public Builder maxParameters(long parameters) {
      if (parameters < 1) {
        throw new IllegalArgumentException(
            "maxParameters must be at least 1, but is " + parameters + ".");
      }
      this.maxParameters = parameters;
      return this;
    }

    /** Says that an autoscaler adds such nodes, so that their absence is no reason to skip. */
    public Builder scalesFromZero(boolean scalesFromZero) {
      this.scalesFromZero = scalesFromZero;
      return this;
    }

    public Placement build() {
      return new Placement(copy());
    }

    private Builder copy() {
      Builder copy = new Builder(gpu, gpuCount);
      copy.nodeSelector.putAll(nodeSelector);
      copy.env.putAll(env);
      copy.tensorParallel = tensorParallel;
      copy.replicas = replicas;
      copy.maxParameters = maxParameters;
      copy.contextLength = contextLength;
      copy.scalesFromZero = scalesFromZero;
      copy.arguments = arguments;
      copy.engine = engine;
      copy.image = image;
      copy.runtime = runtime;
      copy.recipe = recipe;
      copy.cpu = cpu;
      copy.memory = memory;
      return copy;
    }
  }
}
