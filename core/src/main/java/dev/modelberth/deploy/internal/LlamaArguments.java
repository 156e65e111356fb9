package dev.modelberth.deploy.internal;

import static java.util.stream.Collectors.joining;

import dev.modelberth.deploy.DeploymentRefusedException;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFile;
import dev.modelberth.store.ArtifactFormat;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;

/** The options of llama-server that follow from a request, wherever it runs. */
public final class LlamaArguments {
  public static final String ADAPTERS_OFF = "--lora-init-without-apply";

  private static final int DEFAULT_SLOTS = 4;

  /** llama.cpp pads each slot's context to a multiple of this. */
  private static final int CONTEXT_STEP = 256;

  private LlamaArguments() {}

  /**
   * Every option but the model, its alias and the address.
   *
   * @throws DeploymentRefusedException if llama-server could never serve the request
   */
  public static List<String> of(DeploymentRequest request, OptionalInt wantedSlots) {
    requireGguf(request);
    Readiness.requireContext(request, modelContext(request), "The model");
    int slots = slots(request, wantedSlots);
    long context = context(request);
    List<String> line = new ArrayList<>();
    // Given a slot count, llama-server divides the context among the slots. Left alone, they share
    // one context, and full requests that arrive together all die.
    add(line, "--parallel", slots);
    add(line, "--ctx-size", slots * context);
    // Its cache of past prompts would otherwise grow to 8 GiB.
    add(line, "--cache-ram", 0);
    line.addAll(List.of("--no-webui", "--offline"));
    if (Readiness.isClassifier(request)) {
      boolean encoder = request.model().orElseThrow().architecture().startsWith("Bert");
      line.add("--embeddings");
      add(line, "--pooling", encoder ? "cls" : "last");
      // An encoder must see its whole input in one batch.
      add(line, "--batch-size", context);
      add(line, "--ubatch-size", context);
    }
    return List.copyOf(line);
  }

  /** The file to load: the first shard, if there are several. */
  public static String modelFile(Artifact artifact) {
    List<String> files =
        artifact.files().stream()
            .map(ArtifactFile::name)
            .filter(name -> name.toLowerCase(Locale.ROOT).endsWith(".gguf"))
            .filter(name -> !name.matches(".*-(?!00001)\\d{5}-of-\\d{5}\\.gguf|(.*/)?mmproj.*"))
            .toList();
    if (files.size() != 1) {
      throw new DeploymentRefusedException(
          "llama-server loads one GGUF model, but %s has %s."
              .formatted(artifact.location(), files.isEmpty() ? "none" : String.join(", ", files)));
    }
    return files.get(0);
  }

  /** The options that load adapters. A request says which one it wants by its place here. */
  public static List<String> adapters(List<Path> files) {
    // The list is read as a row of CSV.
    String row =
        files.stream()
            .map(file -> '"' + file.toString().replace("\"", "\"\"") + '"')
            .collect(joining(","));
    return files.isEmpty() ? List.of() : List.of(ADAPTERS_OFF, "--lora", row);
  }

  /**
   * The endpoint with one adapter at that scale, and all others off. A request that names none may
   * get them all, and keeps the cached prompt of whichever came before it.
   */
  public static Endpoint applying(Endpoint server, int adapter, int scale) {
    return server.toBuilder()
        .field("lora", "[{\"id\":" + adapter + ",\"scale\":" + scale + "}]")
        .build();
  }

  /** How many sequences the server works on at once. */
  public static int slots(DeploymentRequest request, OptionalInt wanted) {
    int bestOf = request.generation().bestOf();
    int slots = wanted.orElse(Math.max(DEFAULT_SLOTS, bestOf));
    if (slots < bestOf) {
      throw new DeploymentRefusedException(
          "llama-server needs a slot for each of %d candidates, but slots is %d. Raise it."
              .formatted(bestOf, slots));
    }
    return slots;
  }

  /** The tokens that each slot holds. */
  public static long context(DeploymentRequest request) {
    GenerationParams generation = request.generation();
    long tokens = generation.maxInputTokens();
    if (!Readiness.isClassifier(request)) {
      tokens += generation.maxOutputTokens();
    }
    // A slot must have at least one position to spare.
    long padded = (tokens / CONTEXT_STEP + 1) * CONTEXT_STEP;
    return modelContext(request) > 0 ? Math.min(padded, modelContext(request)) : padded;
  }

  private static void add(List<String> line, String option, Object value) {
    line.add(option);
    line.add(value.toString());
  }

  private static void requireGguf(DeploymentRequest request) {
    ArtifactFormat format = request.format().orElse(ArtifactFormat.GGUF);
    if (format != ArtifactFormat.GGUF) {
      throw new DeploymentRefusedException(
          ("llama-server loads GGUF and can't load %s weights. Use the recipe q8_0, q4_0, q4_k_m or"
                  + " bf16, or deploy to vLLM.")
              .formatted(format.name().toLowerCase(Locale.ROOT).replace('_', '-')));
    }
    request.artifact().ifPresent(LlamaArguments::modelFile);
  }

  private static int modelContext(DeploymentRequest request) {
    return request.model().map(ModelInfo::contextLength).orElse(0);
  }
}
