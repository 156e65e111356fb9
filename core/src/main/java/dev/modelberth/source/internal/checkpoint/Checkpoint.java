package dev.modelberth.source.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.families.Architecture;
import dev.modelberth.source.internal.families.Architectures;
import dev.modelberth.source.internal.families.Decoder;
import dev.modelberth.source.internal.families.GgufProfile;
import dev.modelberth.source.internal.families.Layout;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ChatTemplate;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import java.util.ArrayList;
import java.util.List;

/**
 * An unquantized model of a known architecture, checked from its headers: every tensor is there, in
 * the shape that the config implies, and no other is. Immutable.
 */
public final class Checkpoint {
  private final ModelSnapshot snapshot;
  private final Architecture architecture;
  private final StoredModel stored;
  private final List<Tensor> tensors;

  private Checkpoint(ModelSnapshot snapshot, Architecture architecture, StoredModel stored) {
    this.snapshot = snapshot;
    this.architecture = architecture;
    this.stored = stored;
    Layout layout =
        new Layout(snapshot.repository(), stored.config(), stored.tensors(), stored.tied());
    architecture.describe(stored.config(), layout);
    this.tensors = layout.finish();
  }

  /**
   * Reads the config and the headers.
   *
   * @throws InvalidModelException naming what is missing, unknown, cut or corrupt
   */
  public static Checkpoint of(ModelSnapshot snapshot) {
    ModelConfig config = ModelConfig.of(snapshot);
    Architecture architecture = Architectures.require(config, snapshot.repository());
    if (config.quantization().isPresent()) {
      throw new InvalidModelException(
          "%s is already quantized, with %s. Use the as-is recipe, or the original model."
              .formatted(snapshot.repository(), config.quantization().get()));
    }
    return new Checkpoint(snapshot, architecture, StoredModel.of(snapshot, config));
  }

  public ModelSnapshot snapshot() {
    return snapshot;
  }

  public ModelConfig config() {
    return stored.config();
  }

  public ModelInfo info() {
    return stored.summarize(ModelInfo::new);
  }

  /** In the order of the model: embedding, each layer, output. That is not the files' order. */
  public List<Tensor> tensors() {
    return tensors;
  }

  /** Whether the embedding serves as the output matrix too. */
  public boolean tied() {
    return stored.tied();
  }

  /** Where column factors can be folded into the tensor before, layer by layer. */
  public List<FoldingGroup> foldingGroups() {
    return FoldingGroup.in(tensors);
  }

  /**
   * How llama.cpp runs this model.
   *
   * @throws InvalidModelException if it would compute something else than transformers does
   */
  public GgufProfile ggufProfile() {
    GgufProfile profile = new GgufProfile();
    architecture.describe(config(), profile);
    if (profile.rotary()) {
      Decoder.requirePlain(config());
    }
    return profile;
  }

  /** What a user should hear before the work starts, as sentences. */
  public List<String> notes() {
    List<String> notes = new ArrayList<>();
    stored.leftOut().values().stream()
        .distinct()
        .forEach(part -> notes.add("The artifact leaves out " + part + "."));
    if (config().tiesEmbeddings().orElse(false) && !tied()) {
      notes.add("config.json ties lm_head to the embedding, but they differ, so both are kept.");
    }
    if (!ModelFiles.hasTokenizer(snapshot)) {
      notes.add("The model has no tokenizer. Copy the base model's into it before it is served.");
    } else if (!config().isClassifier() && ChatTemplate.of(snapshot).isEmpty()) {
      notes.add("The model has no chat template, so a server can take only formatted prompts.");
    }
    return List.copyOf(notes);
  }

  /**
   * The config.json that describes {@link #tensors()}, for transformers 4 and 5 alike.
   *
   * @param quantizationConfig the JSON object to store as quantization_config
   */
  public byte[] configJson(String quantizationConfig) {
    ObjectNode output = describeTensors();
    try {
      output.set("quantization_config", JsonFiles.parse(quantizationConfig));
    } catch (JsonProcessingException e) {
      throw new IllegalStateException("The quantization config is not JSON.", e);
    }
    return bytes(output);
  }

  /** The config.json that describes {@link #tensors()} unquantized. */
  public byte[] configJson() {
    return bytes(describeTensors());
  }

  private ObjectNode describeTensors() {
    ObjectNode output = config().copy();
    output.put("tie_word_embeddings", tied());
    config().rope().spellForTransformers4(output);
    architecture.editConfig(output, config());
    return output;
  }

  private static byte[] bytes(ObjectNode json) {
    return (json.toPrettyString().replace("\r\n", "\n") + "\n").getBytes(UTF_8);
  }
}
