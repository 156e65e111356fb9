package dev.modelberth.quantize.internal.safetensors;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.quantize.internal.kernels.Unquantized;
import dev.modelberth.quantize.internal.layout.ArtifactLayout;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.quantize.internal.safetensors.TensorParallel.Width;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.checkpoint.StoredModel;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.store.ArtifactFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Lays out a copy of a model, after checking what its config says against the GPU count. */
public final class AsIsLayout {
  private static final String COMPRESSED_TENSORS = "compressed-tensors";

  private AsIsLayout() {}

  public static ArtifactLayout of(ModelSnapshot snapshot, int gpus) {
    StoredModel stored = StoredModel.of(snapshot);
    if (ModelFiles.adapterWeights(snapshot).isPresent()
        || ModelFiles.weights(snapshot).stream().anyMatch(ModelFiles::isPickle)) {
      return rewritten(Checkpoint.of(snapshot, stored), Set.of());
    } else if (stored.isMisnamedForVllm() && stored.isUnquantized()) {
      return rewritten(Checkpoint.of(snapshot, stored), Set.of("tensor names"));
    }
    ModelConfig config = stored.config();
    List<String> warnings = new ArrayList<>(stored.notes());
    ObjectNode original = JsonFiles.object(snapshot, ModelFiles.CONFIG);
    ObjectNode corrected = corrected(original.deepCopy(), stored);
    boolean copied = corrected.equals(original);
    if (copied && !config.corrected().isEmpty()) {
      warnings.add("The as-is recipe copies config.json without that, so an engine may refuse it.");
    }
    List<JsonNode> schemes = weightSchemes(config);
    if (schemes.size() == 1 && gpus > 1) {
      requireWholeGroups(stored, schemes.get(0).path("group_size").asInt(), gpus);
    }
    boolean asymmetric = schemes.stream().anyMatch(it -> !it.path("symmetric").asBoolean(true));
    if (asymmetric && expertWidth(config) > 0) {
      warnings.add(
          "The experts are quantized asymmetrically, which vLLM 0.19 and older refuse to load."
              + " The w4a16 recipe is symmetric.");
    }
    return new ArtifactLayout(
        stored.summarize(ModelInfo::new),
        Recipe.asIs(),
        isCompressedTensors(config)
            ? ArtifactFormat.COMPRESSED_TENSORS
            : ArtifactFormat.SAFETENSORS,
        ModelFiles.all(snapshot).stream()
            .map(
                name ->
                    !copied && name.equals(ModelFiles.CONFIG)
                        ? OutputFile.of(name, JsonFiles.write(corrected))
                        : OutputFile.copyOf(snapshot, name))
            .toList(),
        List.of(),
        List.of(),
        copied ? Set.of() : Set.of("config"),
        warnings);
  }

  /** Corrects only what is sure to mislead vLLM, which believes the config over the tensors. */
  private static ObjectNode corrected(ObjectNode json, StoredModel stored) {
    if (stored.isWronglyTied()) {
      json.put(ModelConfig.TIE, false);
      if (json.get("text_config") instanceof ObjectNode text) {
        text.put(ModelConfig.TIE, false);
      }
    }
    String actual = stored.config().architecture();
    if (json.at("/architectures/0").asText().endsWith(actual)) {
      json.withArray("/architectures").set(0, actual); // Without a prefix such as FSDP.
    }
    if (stored.isUnquantized()
        && stored.config().quantization().equals(Optional.of("bitsandbytes"))) {
      json.remove("quantization_config");
    }
    return json;
  }

  /** What can't be served as it is becomes unquantized safetensors. */
  private static ArtifactLayout rewritten(Checkpoint checkpoint, Set<String> ownCorrections) {
    Set<String> corrections = new TreeSet<>(checkpoint.corrections());
    corrections.addAll(ownCorrections);
    List<Part.Encoded> parts =
        checkpoint.tensors().stream()
            .sorted(ArtifactLayout.SOURCE_ORDER)
            .map(tensor -> new Part.Encoded(tensor, new Unquantized(tensor.format()), 0))
            .toList();
    List<OutputFile> files =
        new ArrayList<>(SafetensorsShards.of(parts, Recipe.asIs().shardSize()));
    files.add(OutputFile.of(ModelFiles.CONFIG, checkpoint.configJson()));
    files.addAll(OutputFile.companionsOf(checkpoint.snapshot()));
    return new ArtifactLayout(
        checkpoint.info(),
        Recipe.asIs(),
        ArtifactFormat.SAFETENSORS,
        files,
        List.of(),
        List.of(),
        corrections,
        checkpoint.notes());
  }

  /** Refuses a repository whose config shows that it is not the recipe applied to that model. */
  public static void requireW4a16Of(ModelSnapshot original, ModelSnapshot existing, Recipe recipe) {
    StoredModel stored = StoredModel.of(existing);
    List<JsonNode> schemes = weightSchemes(stored.config());
    if (schemes.stream().noneMatch(scheme -> scheme.path("num_bits").asInt() == 4)) {
      throw new IllegalArgumentException("It does not hold 4-bit compressed-tensors.");
    }
    int group = schemes.get(0).path("group_size").asInt();
    if (recipe.groupSize().orElse(group) != group) {
      throw new IllegalArgumentException("Its group size is " + group + ".");
    }
    if (!shape(stored.summarize(ModelInfo::new)).equals(shape(ModelInfo.of(original)))) {
      throw new IllegalArgumentException("Its shapes are those of another model.");
    }
  }

  private static List<Integer> shape(ModelInfo model) {
    return List.of(model.layers(), model.hiddenSize(), model.attentionHeads(), model.headSize());
  }

  private static boolean isCompressedTensors(ModelConfig config) {
    return config.quantization().filter(COMPRESSED_TENSORS::equals).isPresent();
  }

  private static List<JsonNode> weightSchemes(ModelConfig config) {
    List<JsonNode> schemes = new ArrayList<>();
    if (isCompressedTensors(config)) {
      config
          .either("quantization_config")
          .path("config_groups")
          .forEach(group -> schemes.add(group.path("weights")));
    }
    return schemes;
  }

  private static int expertWidth(ModelConfig config) {
    return config.either("moe_intermediate_size").asInt();
  }

  /** The MLPs hold most of the weights, so they are the matrices sure to be quantized. */
  private static void requireWholeGroups(StoredModel stored, int group, int gpus) {
    int expertWidth = expertWidth(stored.config());
    int denseWidth = stored.config().either("intermediate_size").asInt();
    Width width =
        expertWidth > 0
            ? new Width("an expert's", expertWidth, true, true)
            : new Width("down_proj's", denseWidth, true, false);
    TensorParallel parallel =
        new TensorParallel(stored.summarize(ModelInfo::new).architecture(), gpus);
    if (group > 0 && !parallel.fits(width, group)) {
      throw parallel.refusal(
          "A model quantized with group size " + group,
          parallel.describe(width) + ". Use fewer GPUs, or quantize the original with w4a16.");
    }
  }
}
