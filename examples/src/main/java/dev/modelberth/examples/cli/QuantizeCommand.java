package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactFile;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.s3.S3Store;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Quantizes one model into a store, with no pipeline and no database. */
@Command(
    name = "quantize",
    description = "Quantize a model into a folder or an S3 bucket.",
    sortOptions = false)
final class QuantizeCommand extends Subcommand {
  @Mixin private ModelOptions model = new ModelOptions();

  @Option(
      names = "--recipe",
      required = true,
      paramLabel = "R",
      description =
          "w4a16, w8a16 or fp8 for vLLM; bf16, q8_0, q4_0 or q4_k_m for llama.cpp; or as-is.")
  String recipeName = "";

  @Option(
      names = "--to",
      required = true,
      paramLabel = "FOLDER_OR_S3_URL",
      description = "The store. The artifact gets a folder of its own there.")
  String to = "";

  @Option(
      names = "--calibration",
      paramLabel = "FILE",
      description =
          "An imatrix of the model or its base, for w4a16, q4_k_m or q4_0. See calibrate.")
  @Nullable Path calibration;

  @Option(
      names = "--group-size",
      paramLabel = "N",
      description = "32, 64 or 128. Default: the largest that fits.")
  @Nullable Integer groupSize;

  @Option(
      names = "--gpus",
      paramLabel = "N",
      description = "How many GPUs vLLM will split the model over. Default: 1")
  int gpus = 1;

  @Option(names = "--plain", description = "Round as llm-compressor does: no signs, no folding.")
  boolean plain;

  @Option(names = "--prefer-existing", description = "Copy REPO-W4A16 if that exists and fits.")
  boolean preferExisting;

  @Option(
      names = "--shard-size",
      paramLabel = "MB",
      description = "The size of a file, in megabytes. Default: 4000, or one file for GGUF")
  @Nullable Integer shardMegabytes;

  @Option(names = "--threads", paramLabel = "N", description = "Default: every core.")
  int threads = Runtime.getRuntime().availableProcessors();

  @Option(names = "--plan", description = "Show the files and sizes, and write nothing.")
  boolean planOnly;

  @Override
  public Integer call() {
    Recipe recipe = recipe();
    try (ProgressBar bar = new ProgressBar(terminal());
        ArtifactStore store = store();
        ModelSource source = ModelSource.localOrHub(home().resolve("cache"))) {
      Quantizer quantizer =
          Quantizer.builder()
              .threads(threads)
              .progress((done, total) -> bar.update("quantize", done, total, "bytes"))
              .build();
      store.check();
      QuantizationPlan plan = quantizer.plan(source, model.resolve(source), recipe, gpus);
      plan.warnings().forEach(warning -> bar.println("note: " + warning));
      Quantizer.Result result = planOnly ? null : quantizer.run(plan, store);
      bar.close();
      if (json()) {
        print(toJson(plan, result));
      } else {
        show(plan, result);
      }
    }
    return Exit.OK;
  }

  private Recipe recipe() {
    Recipe recipe = Recipe.named(recipeName);
    if (groupSize != null) {
      recipe = recipe.groupSize(groupSize);
    }
    if (shardMegabytes != null) {
      recipe = recipe.shardSize(shardMegabytes * 1_000_000L);
    }
    if (calibration != null) {
      recipe = recipe.calibration(calibration);
    }
    if (plain) {
      recipe = recipe.plain();
    }
    return preferExisting ? recipe.preferExisting(true) : recipe;
  }

  private ArtifactStore store() {
    if (to.startsWith("s3://")) {
      return S3Store.fromEnvironment(to);
    }
    if (to.isBlank() || to.contains("://")) {
      throw new IllegalArgumentException("--to takes a folder or an s3:// URL, not '" + to + "'.");
    }
    return ArtifactStore.folder(Path.of(to));
  }

  private static ObjectNode toJson(QuantizationPlan plan, Quantizer.@Nullable Result result) {
    ObjectNode json = object();
    json.put("location", result == null ? null : result.artifact().location());
    ArrayNode files = json.putArray("files");
    for (QuantizationPlan.File file : plan.files()) {
      String sha256 =
          result == null
              ? null
              : result.artifact().file(file.name()).map(ArtifactFile::sha256).orElse(null);
      files.addObject().put("name", file.name()).put("size", file.size()).put("sha256", sha256);
    }
    json.put("reused", result != null && result.reused());
    json.put("parameters", plan.model().parameters());
    json.put("active_parameters", plan.model().activeParameters());
    json.put("architecture", plan.model().architecture());
    json.put("base", plan.snapshot().base().map(ModelSnapshot::repository).orElse(null));
    json.put("recipe", plan.recipe().name());
    json.putNull("group_size");
    plan.recipe().groupSize().ifPresent(size -> json.put("group_size", size));
    json.put("calibration", plan.recipe().calibrationHash().orElse(null));
    plan.warnings().forEach(json.putArray("warnings")::add);
    return json;
  }

  private void show(QuantizationPlan plan, Quantizer.@Nullable Result result) {
    ModelInfo info = plan.model();
    String active =
        info.activeParameters() == info.parameters()
            ? ""
            : String.format(Locale.ROOT, " (%,d active)", info.activeParameters());
    out()
        .printf(
            Locale.ROOT, "%s, %,d parameters%s%n", info.architecture(), info.parameters(), active);
    plan.snapshot().base().ifPresent(it -> out().println("An adapter, merged into " + it));
    out()
        .printf(
            Locale.ROOT,
            "%s: %s from %s%n",
            plan.recipe(),
            size(plan.size()),
            size(plan.sourceBytes()));
    plan.files().forEach(file -> out().printf("  %10s  %s%n", size(file.size()), file.name()));
    if (result != null) {
      out().println((result.reused() ? "Reused " : "Stored in ") + result.artifact().location());
    }
  }

  private static String size(long bytes) {
    if (bytes >= 1_000_000_000) {
      return String.format(Locale.ROOT, "%.2f GB", bytes / 1e9);
    }
    return bytes >= 1_000_000
        ? String.format(Locale.ROOT, "%.1f MB", bytes / 1e6)
        : String.format(Locale.ROOT, "%.1f kB", bytes / 1e3);
  }
}
