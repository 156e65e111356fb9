package dev.modelberth.deploy;

import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFile;
import dev.modelberth.store.ArtifactFormat;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** The llama-server command line for a request. Making one refuses what could never work. */
final class LlamaCommand {
  static final String HOST = "127.0.0.1";

  private static final int DEFAULT_SLOTS = 4;

  /** llama.cpp pads each slot's context to a multiple of this. */
  private static final int CONTEXT_STEP = 256;

  private final LlamaOptions options;
  private final DeploymentRequest request;
  private final Path executable;
  private final int slots;
  private final long context;

  LlamaCommand(LlamaOptions options, DeploymentRequest request) {
    requireGguf(request);
    Readiness.requireContext(request, modelContext(request), "The model");
    this.options = options;
    this.request = request;
    this.slots = slots(options, request);
    this.context = context(request);
    this.executable = find(options.executable());
  }

  /** The file to load: the first shard, if there are several. */
  static String modelFile(Artifact artifact) {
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

  String describe() {
    return "%s on %s, with %d slots of %d tokens".formatted(executable, HOST, slots, context);
  }

  /** Everything but the port, which may differ between two starts of the same server. */
  List<String> arguments(Path model) {
    List<String> line = new ArrayList<>(List.of(executable.toString()));
    add(line, "--model", model);
    add(line, "--alias", request.name());
    add(line, "--host", HOST);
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
    options.threads().ifPresent(threads -> add(line, "--threads", threads));
    line.addAll(options.arguments());
    return List.copyOf(line);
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
    request.artifact().ifPresent(LlamaCommand::modelFile);
  }

  private static int modelContext(DeploymentRequest request) {
    return request.model().map(ModelInfo::contextLength).orElse(0);
  }

  private static int slots(LlamaOptions options, DeploymentRequest request) {
    int bestOf = request.generation().bestOf();
    int slots = options.slots().orElse(Math.max(DEFAULT_SLOTS, bestOf));
    if (slots < bestOf) {
      throw new DeploymentRefusedException(
          "llama-server needs a slot for each of %d candidates, but slots is %d. Raise it."
              .formatted(bestOf, slots));
    }
    return slots;
  }

  private static long context(DeploymentRequest request) {
    GenerationParams generation = request.generation();
    long tokens = generation.maxInputTokens();
    if (!Readiness.isClassifier(request)) {
      tokens += generation.maxOutputTokens();
    }
    // A slot must have at least one position to spare.
    long padded = (tokens / CONTEXT_STEP + 1) * CONTEXT_STEP;
    return modelContext(request) > 0 ? Math.min(padded, modelContext(request)) : padded;
  }

  private static Path find(Path program) {
    boolean bareName = program.getParent() == null;
    String path = Objects.requireNonNullElse(System.getenv("PATH"), "");
    Stream<Path> places =
        bareName
            ? Arrays.stream(path.split(File.pathSeparator))
                .filter(folder -> !folder.isEmpty())
                .map(folder -> Path.of(folder).resolve(program))
            : Stream.of(program);
    return places
        .flatMap(place -> Stream.of(place, Path.of(place + ".exe")))
        .filter(place -> Files.isRegularFile(place) && Files.isExecutable(place))
        .findFirst()
        .map(Path::toAbsolutePath)
        .orElseThrow(
            () ->
                new DeploymentRefusedException(
                    program
                        + (bareName ? " is not on the PATH." : " is not a program.")
                        + " Install llama.cpp from conda-forge or Homebrew, or give the path of"
                        + " llama-server to LlamaCpp.builder().executable."));
  }
}
