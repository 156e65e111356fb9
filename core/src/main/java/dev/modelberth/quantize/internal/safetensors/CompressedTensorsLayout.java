package dev.modelberth.quantize.internal.safetensors;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.quantize.internal.kernels.Encoding;
import dev.modelberth.quantize.internal.kernels.Fp8;
import dev.modelberth.quantize.internal.kernels.PackedInt;
import dev.modelberth.quantize.internal.kernels.Tile;
import dev.modelberth.quantize.internal.kernels.Unquantized;
import dev.modelberth.quantize.internal.layout.ArtifactLayout;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.quantize.internal.layout.Scheme;
import dev.modelberth.quantize.internal.safetensors.TensorParallel.Width;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.checkpoint.FoldingGroup;
import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.store.ArtifactFormat;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Lays a model out as compressed-tensors: chooses the group size, and what stays unquantized. */
public final class CompressedTensorsLayout {
  /** Beside routed experts these are a sliver of the model, so they don't get to pick the group. */
  private static final List<Set<Role>> MINOR_MLPS =
      List.of(
          Set.of(Role.GATE, Role.UP, Role.DOWN),
          Set.of(Role.SHARED_GATE, Role.SHARED_UP, Role.SHARED_DOWN));

  private final Checkpoint checkpoint;
  private final TensorParallel parallel;
  private final List<String> warnings;
  private final Set<Role> kept = EnumSet.noneOf(Role.class);

  private CompressedTensorsLayout(Checkpoint checkpoint, int gpus) {
    this.checkpoint = checkpoint;
    parallel = new TensorParallel(checkpoint.info().architecture(), gpus);
    warnings = new ArrayList<>(checkpoint.notes());
  }

  public static ArtifactLayout of(Checkpoint checkpoint, Recipe recipe, int gpus) {
    CompressedTensorsLayout layout = new CompressedTensorsLayout(checkpoint, gpus);
    return layout.layOut(layout.fit(recipe));
  }

  /** Checks the recipe against the shapes, and returns it with a group size if it needs one. */
  private Recipe fit(Recipe recipe) {
    parallel.requireWholeHeads(recipe, checkpoint.config().heads(), checkpoint.config().kvHeads());
    if (!Scheme.of(recipe.name()).hasGroups()) {
      for (Width width : widths(quantized())) {
        if (!parallel.fits(width, 1)) {
          throw parallel.refusal(recipe.name(), parallel.describe(width) + ".");
        }
      }
      return recipe;
    }
    boolean experts = quantized().anyMatch(matrix -> matrix.expert() != Tensor.NONE);
    List<Set<Role>> minor = experts ? MINOR_MLPS : List.of();
    List<Width> major =
        widths(quantized().filter(it -> minor.stream().noneMatch(mlp -> mlp.contains(it.role()))));
    int group = recipe.groupSize().orElse(parallel.largestGroup(major).orElse(Tile.BLOCK));
    parallel.require(recipe.name(), group, major);
    minor.forEach(mlp -> keepUnlessItFits(mlp, group));
    parallel.slowKernel(widths(quantized())).ifPresent(warnings::add);
    return recipe.groupSize(group);
  }

  private void keepUnlessItFits(Set<Role> mlp, int group) {
    for (Width width : widths(quantized().filter(matrix -> mlp.contains(matrix.role())))) {
      if (!parallel.fits(width, group)) {
        kept.addAll(mlp);
        String which = mlp.contains(Role.DOWN) ? "dense MLPs" : "shared experts";
        warnings.add(
            "The %s stay unquantized, as groups of %d don't fit: %s."
                .formatted(which, group, parallel.describe(width)));
        return;
      }
    }
  }

  private Stream<Tensor> quantized() {
    return checkpoint.tensors().stream().filter(this::isQuantized);
  }

  private boolean isQuantized(Tensor tensor) {
    return tensor.isProjection() && !kept.contains(tensor.role());
  }

  private static List<Width> widths(Stream<Tensor> matrices) {
    return matrices.map(Width::of).distinct().toList();
  }

  private ArtifactLayout layOut(Recipe recipe) {
    Encoding encoding =
        Scheme.of(recipe.name()) == Scheme.FP8
            ? new Fp8()
            : new PackedInt(
                Scheme.of(recipe.name()) == Scheme.W4A16 ? 4 : 8,
                recipe.groupSize().orElseThrow(),
                recipe.signedScale());
    List<Part.Encoded> parts =
        checkpoint.tensors().stream()
            .sorted(ArtifactLayout.SOURCE_ORDER)
            .map(
                it ->
                    new Part.Encoded(
                        it, isQuantized(it) ? encoding : new Unquantized(it.format()), 0))
            .toList();
    List<String> unquantized =
        checkpoint.tensors().stream()
            .filter(tensor -> tensor.isProjection() && !isQuantized(tensor))
            .map(Tensor::module)
            .toList();

    List<OutputFile> files = new ArrayList<>(SafetensorsShards.of(parts, recipe.shardSize()));
    String config = quantizationConfig(encoding, unquantized).toString();
    files.add(OutputFile.of(ModelFiles.CONFIG, checkpoint.configJson(config)));
    files.addAll(OutputFile.companionsOf(checkpoint.snapshot()));
    return new ArtifactLayout(
        checkpoint.info(),
        recipe,
        ArtifactFormat.COMPRESSED_TENSORS,
        files,
        foldingGroups(recipe),
        unquantized,
        checkpoint.corrections(),
        warnings);
  }

  /**
   * Values and biases are folded only with a calibration, so that other artifacts keep their bytes.
   */
  private List<FoldingGroup> foldingGroups(Recipe recipe) {
    Stream<FoldingGroup> groups =
        recipe.calibrationHash().isPresent()
            ? Stream.concat(checkpoint.foldingGroups().stream(), checkpoint.valueGroups().stream())
            : checkpoint.foldingGroups().stream().filter(group -> group.producerBias() == null);
    return groups
        .filter(group -> recipe.folding() && group.consumers().stream().anyMatch(this::isQuantized))
        .toList();
  }

  private ObjectNode quantizationConfig(Encoding encoding, List<String> unquantized) {
    String format = encoding instanceof PackedInt ? "pack-quantized" : "float-quantized";
    ObjectNode config = JsonNodeFactory.instance.objectNode();
    config.put("quant_method", "compressed-tensors");
    config.put("format", format).put("quantization_status", "compressed");
    ObjectNode group = config.putObject("config_groups").putObject("group_0").put("format", format);
    group.putArray("targets").add("Linear");
    if (encoding instanceof PackedInt packed) {
      describe(group.putObject("weights"), packed.bits(), "int", "group")
          .put("group_size", packed.groupSize());
      group.putNull("input_activations");
    } else {
      describe(group.putObject("weights"), 8, "float", "channel");
      describe(group.putObject("input_activations"), 8, "float", "token").put("dynamic", true);
    }

    // Exact names, since a pattern is anchored only at its start. A tied head has no tensor.
    Set<String> ignored = new LinkedHashSet<>(List.of("lm_head"));
    checkpoint.tensors().stream()
        .filter(tensor -> tensor.role().isKeptLinear())
        .forEach(tensor -> ignored.add(tensor.module()));
    ignored.addAll(unquantized);
    ignored.forEach(config.putArray("ignore")::add);
    return config;
  }

  private static ObjectNode describe(ObjectNode values, int bits, String type, String strategy) {
    values.put("num_bits", bits).put("type", type).put("strategy", strategy);
    return values.put("symmetric", true).put("dynamic", false);
  }
}
