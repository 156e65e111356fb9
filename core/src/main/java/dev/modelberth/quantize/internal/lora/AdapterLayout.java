package dev.modelberth.quantize.internal.lora;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.quantize.internal.gguf.GgufAdapter;
import dev.modelberth.quantize.internal.kernels.Unquantized;
import dev.modelberth.quantize.internal.layout.ArtifactLayout;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.quantize.internal.safetensors.SafetensorsShards;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.adapter.LowRankFactors;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.store.ArtifactFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** An adapter's factors in 16 bits, with no tokenizer: as llama.cpp's file, or as peft's two. */
public final class AdapterLayout {
  /** Marks such a layout among the names that go into an artifact's id. */
  public static final String UNMERGED = "unmerged";

  private AdapterLayout() {}

  /** Throws {@link InvalidModelException} if the adapter can't be served beside that base. */
  public static ArtifactLayout of(Checkpoint adapted, ArtifactLayout base, int maxRank) {
    List<LowRankFactors> factors = adapted.adapterFactors();
    int rank = factors.stream().mapToInt(LowRankFactors::rank).max().orElseThrow();
    if (rank > maxRank) {
      throw new InvalidModelException(
          "The adapter has rank %d, and the shared base takes up to %d.".formatted(rank, maxRank));
    } else if (base.format() == ArtifactFormat.SAFETENSORS
        && base.model().architecture().endsWith("ForConditionalGeneration")) {
      throw new InvalidModelException(
          "as-is keeps the base's vision tower, and with it other names than the adapter's.");
    }
    return new ArtifactLayout(
        base.model(),
        base.recipe(),
        base.format(),
        base.format() == ArtifactFormat.GGUF
            ? List.of(GgufAdapter.of(adapted, factors))
            : forVllm(factors, rank),
        List.of(),
        List.of(),
        Set.of(UNMERGED),
        adapted.notes());
  }

  /** An alpha equal to the rank makes the scale 1, whatever rank each module has. */
  private static List<OutputFile> forVllm(List<LowRankFactors> factors, int rank) {
    ObjectNode config = JsonNodeFactory.instance.objectNode();
    config.put("peft_type", "LORA").put("task_type", "CAUSAL_LM");
    config.put("r", rank).put("lora_alpha", rank);
    factors.stream()
        .map(pair -> pair.module().replaceFirst(".*\\.", ""))
        .distinct()
        .forEach(config.putArray("target_modules")::add);
    List<Part.Encoded> parts =
        factors.stream()
            .flatMap(pair -> Stream.of(pair.a(), pair.b()))
            .sorted(ArtifactLayout.SOURCE_ORDER)
            .map(factor -> new Part.Encoded(factor, new Unquantized(FloatFormat.BF16), 0))
            .toList();
    return List.of(
        SafetensorsShards.single("adapter_model.safetensors", parts),
        OutputFile.of(ModelFiles.ADAPTER_CONFIG, JsonFiles.write(config)));
  }
}
