package dev.modelberth.examples.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.fidelity.FidelityCheck;
import dev.modelberth.fidelity.FidelityResult;
import dev.modelberth.fixtures.SafetensorsFiles;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The fidelity check of each GGUF recipe, and of models with two layers swapped, against bf16 in
 * llama-server. Beside each is what llama-perplexity finds on the text of the same conversations.
 *
 * <p>Arguments: the model's folder, and a folder to work in.
 */
public final class FidelityBenchmark {
  private static final Pattern MEAN = Pattern.compile("Mean\\s+KLD:\\s+(\\S+)");
  private static final int[][] SWAPS = {{14, 15}, {12, 20}};
  private static final int CORES = Runtime.getRuntime().availableProcessors();

  private final Path model;
  private final Path work;
  private final ArtifactStore store;
  private final LlamaCpp llama = LlamaCpp.builder().threads(CORES).build();

  private FidelityBenchmark(Path model, Path work) {
    this.model = model;
    this.work = work;
    store = ArtifactStore.folder(work.resolve("store"));
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    new FidelityBenchmark(Path.of(arguments[0]), Path.of(arguments[1])).run();
  }

  private void run() throws IOException, InterruptedException {
    Map<String, Artifact> candidates = new LinkedHashMap<>();
    for (String recipe : List.of("q8_0", "q4_k_m", "q4_0")) {
      candidates.put(recipe, quantize(model, Recipe.named(recipe)));
    }
    for (int[] layers : SWAPS) {
      candidates.put(
          "q8_0, layers %d and %d swapped".formatted(layers[0], layers[1]),
          quantize(swapped(layers), Recipe.q8()));
    }
    Artifact exact = quantize(model, Recipe.bf16());
    ConversationSet chats = ConversationSet.builtIn();
    Files.writeString(
        work.resolve("text"),
        IntStream.range(0, chats.size())
            .mapToObj(i -> PromptFormatter.history().format(chats.get(i)).text())
            .collect(Collectors.joining("\n")));
    perplexity(exact);

    System.out.printf(
        "%-32s%-28s%-24s%-14s%s%n",
        "", "KL divergence", "Agreement, %", "Verdict", "llama-perplexity");
    try (llama;
        InferenceClient client = InferenceClient.create();
        Tokenizer tokenizer = Tokenizer.load(model)) {
      Endpoint reference = deploy("reference", exact).endpoint();
      for (Map.Entry<String, Artifact> candidate : candidates.entrySet()) {
        Deployment served = deploy("candidate", candidate.getValue());
        FidelityResult result =
            FidelityCheck.builder()
                .replies(12)
                .build()
                .run(served.endpoint(), reference, client, tokenizer);
        llama.teardown(served.ref());
        String peer =
            MEAN.matcher(perplexity(candidate.getValue(), "--kl-divergence"))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        System.out.printf(
            "%-32s%-28s%-24s%-14s%s%n",
            candidate.getKey(),
            show("%.4f", result.divergence(), 1),
            show("%.1f", result.agreement(), 100),
            result.verdict().outcome(),
            peer);
      }
    }
  }

  private static String show(String number, FidelityResult.Estimate estimate, int scale) {
    return String.format(
        Locale.ROOT,
        "%s (%s to %s)".formatted(number, number, number),
        scale * estimate.value(),
        scale * estimate.lower(),
        scale * estimate.upper());
  }

  private Artifact quantize(Path folder, Recipe recipe) {
    Quantizer quantizer = Quantizer.create();
    return quantizer
        .run(quantizer.plan(ModelSource.local().resolve(folder.toString()), recipe), store)
        .artifact();
  }

  private Path swapped(int[] layers) throws IOException {
    Path copy = Files.createDirectories(work.resolve("swapped"));
    try (Stream<Path> files = Files.list(model)) {
      for (Path file : files.toList()) {
        Files.copy(file, copy.resolve(file.getFileName()), StandardCopyOption.REPLACE_EXISTING);
      }
    }
    SafetensorsFiles.swapNames(
        copy.resolve("model.safetensors"),
        "layers." + layers[0] + ".",
        "layers." + layers[1] + ".");
    return copy;
  }

  private Deployment deploy(String name, Artifact artifact) throws InterruptedException {
    return llama.deploy(
        DeploymentRequest.builder(name).artifact(artifact, store).workFolder(work).build(),
        DeploymentListener.NONE);
  }

  private String perplexity(Artifact artifact, String... options)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(List.of("llama-perplexity", "-m", artifact.location() + "/model.gguf"));
    command.addAll(
        List.of("-f", "text", "-c", "512", "--chunks", "2", "--kl-divergence-base", "logits"));
    command.addAll(List.of("--threads", "" + CORES));
    command.addAll(List.of(options));
    Process process =
        new ProcessBuilder(command).directory(work.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IllegalStateException(output);
    }
    return output;
  }
}
