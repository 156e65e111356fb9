package dev.modelberth.source.internal.checkpoint;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.adapter.LowRankFactors;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.families.Architecture;
import dev.modelberth.source.internal.families.Architectures;
import dev.modelberth.source.internal.families.GgufProfile;
import dev.modelberth.source.internal.families.Layout;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ChatTemplate;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * A model of a known architecture as floats, with any adapter merged, checked from its headers:
 * every tensor is there, in the shape that the config implies, and no other is. Immutable.
 */
public final class Checkpoint {
  private final ModelSnapshot snapshot;
  private final Architecture architecture;
  private final StoredModel stored;
  private final List<Tensor> tensors;

  private final List<String> notes;

  private Checkpoint(ModelSnapshot snapshot, StoredModel stored) {
    this.snapshot = snapshot;
    this.stored = stored;
    this.notes = new ArrayList<>(stored.notes());
    ModelConfig config = stored.config();
    String base = snapshot.base().orElse(snapshot).repository();
    this.architecture = Architectures.require(config, base);
    Map<String, StoredTensor> named = new LinkedHashMap<>(stored.tensors());
    Fp8Weights fp8 = new Fp8Weights(snapshot, config, named);
    config.quantization().ifPresent(method -> dequantize(method, base, fp8));
    Layout layout = new Layout(snapshot.repository(), config, named, stored.tied(), fp8::values);
    architecture.describe(config, layout);
    List<Tensor> described = layout.finish();
    this.tensors =
        stored.adapter().map(it -> it.merge(described, config.experts())).orElse(described);
  }

  private void dequantize(String method, String repository, Fp8Weights fp8) {
    if (stored.isUnquantized()) {
      notes.add(
          "config.json has a quantization_config for %s, but no tensor is quantized, so it is left out."
              .formatted(method));
    } else if (fp8.areAll()) {
      notes.add("The weights are FP8, so the artifact adds its own rounding to theirs.");
    } else {
      String advice =
          stored.adapter().isPresent()
              ? "An adapter needs its 16-bit base: name that with --base or Submission's base()"
              : "Use the as-is recipe, or the original model";
      throw new InvalidModelException(
          "%s is already quantized, with %s. %s.".formatted(repository, method, advice));
    }
    config().dropQuantization();
  }

  /**
   * Reads the config and the headers.
   *
   * @throws InvalidModelException naming what is missing, unknown, cut or corrupt
   */
  public static Checkpoint of(ModelSnapshot snapshot) {
    return of(snapshot, StoredModel.of(snapshot));
  }

  public static Checkpoint of(ModelSnapshot snapshot, StoredModel stored) {
    return new Checkpoint(snapshot, stored);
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

  /**
   * The adapter's factors, for an engine to apply beside the base.
   *
   * @throws InvalidModelException if it must be merged
   */
  public List<LowRankFactors> adapterFactors() {
    if (config().isClassifier()) {
      throw new InvalidModelException("The model is a classifier, whose head is its own.");
    } else if (config().experts() > 0) {
      throw new InvalidModelException("The base is a mixture of experts.");
    }
    return stored.adapter().orElseThrow().factors(tensors);
  }

  /** Whether the embedding serves as the output matrix too. */
  public boolean tied() {
    return stored.tied();
  }

  /** Where column factors can be folded into the tensor before, layer by layer. */
  public List<FoldingGroup> foldingGroups() {
    return FoldingGroup.in(tensors, normOffset());
  }

  /** Where factors can be folded from attention's output matrix into its values. */
  public List<FoldingGroup> valueGroups() {
    return FoldingGroup.ofValues(tensors, config());
  }

  /** What a norm adds to its weight before it multiplies by it. */
  public float normOffset() {
    return architecture.normOffset();
  }

  /** What was put right in the source, by names that go into an artifact's id. */
  public Set<String> corrections() {
    Set<String> corrections = new TreeSet<>(stored.corrections());
    corrections.addAll(config().corrected());
    if (config().rope().isSpelledTwice()) {
      corrections.add("rope");
    }
    return corrections;
  }

  /**
   * How llama.cpp runs this model.
   *
   * @throws InvalidModelException if it would compute something else than transformers does
   */
  public GgufProfile ggufProfile() {
    GgufProfile profile = new GgufProfile();
    architecture.describe(config(), profile);
    profile.requireNothingIgnored(config());
    return profile;
  }

  /** What a user should hear before the work starts, as sentences. */
  public List<String> notes() {
    List<String> notes = new ArrayList<>(this.notes);
    stored.leftOut().forEach(part -> notes.add("The artifact leaves out " + part + "."));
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
    return JsonFiles.write(output);
  }

  /** The config.json that describes {@link #tensors()} unquantized. */
  public byte[] configJson() {
    return JsonFiles.write(describeTensors());
  }

  private ObjectNode describeTensors() {
    ObjectNode output = config().copy();
    output.put(ModelConfig.TIE, tied());
    config().rope().spellForTransformers4(output);
    architecture.editConfig(output, config());
    return output;
  }
}
