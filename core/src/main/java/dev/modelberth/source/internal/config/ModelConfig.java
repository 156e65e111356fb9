package dev.modelberth.source.internal.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * A config.json of transformers 4 or 5. Where it wraps a text model, the numbers are the text
 * model's. A value that is needed and missing, or of the wrong kind, is refused by name.
 */
public final class ModelConfig {
  public static final String TIE = "tie_word_embeddings";
  private static final int MAX_COUNT = 1 << 24;

  private final String repository;
  private final ObjectNode root;
  private final ObjectNode text;
  private final ObjectNode defaults;
  private final Set<String> corrected = new TreeSet<>();

  private ModelConfig(String repository, ObjectNode root) {
    this.repository = repository;
    this.root = root;
    this.text = root.get("text_config") instanceof ObjectNode inner ? inner : root;
    this.defaults = root.objectNode();
  }

  public static ModelConfig of(ModelSnapshot snapshot) {
    if (ModelFiles.needsBase(snapshot)) {
      throw new InvalidModelException(
          snapshot.repository() + " is an adapter. Complete it with ModelSource.withBase first.");
    }
    return new ModelConfig(snapshot.repository(), JsonFiles.object(snapshot, ModelFiles.CONFIG));
  }

  /** The values of the keys that the file leaves out, for the model's family to fill in. */
  public ObjectNode defaults() {
    return defaults;
  }

  /** The model's class in transformers, or its model_type where no class is named. */
  public String architecture() {
    JsonNode name = root.path("architectures").path(0);
    if (!name.isTextual() && !root.path("model_type").isTextual()) {
      throw invalid("names no architecture");
    }
    return name.isTextual() ? name.asText() : root.path("model_type").asText();
  }

  /** What transformers chooses the model's code by. */
  public Optional<String> modelType() {
    return Optional.ofNullable(root.path("model_type").textValue());
  }

  /** Replaces a stale class name. */
  public void correctArchitecture(String name) {
    root.putArray("architectures").add(name);
    corrected.add("architectures");
  }

  /** Replaces a count that the tensors contradict. */
  public void correct(String key, int value) {
    text.put(key, value);
    corrected.add(key);
  }

  /** Gives a classifier as many labels as it has outputs. */
  public void correctLabels(int count) {
    text.remove(List.of("num_labels", "label2id"));
    ObjectNode names = text.putObject("id2label");
    for (int i = 0; i < count; i++) {
      names.put(String.valueOf(i), "LABEL_" + i);
    }
    corrected.add("id2label");
  }

  /** Removes what describes a quantization that the artifact won't have. */
  public void dropQuantization() {
    List.of(root, text)
        .forEach(it -> it.remove(List.of("quantization_config", "_pre_quantization_dtype")));
    corrected.add("quantization_config");
  }

  /** The keys that were corrected. */
  public Set<String> corrected() {
    return corrected;
  }

  public boolean isClassifier() {
    return architecture().endsWith("ForSequenceClassification");
  }

  /** The method that the weights were quantized with, if they were. */
  public Optional<String> quantization() {
    JsonNode config = either("quantization_config");
    return config.isObject()
        ? Optional.of(config.path("quant_method").asText("an unnamed method"))
        : Optional.empty();
  }

  public int layers() {
    return count("num_hidden_layers");
  }

  public int hiddenSize() {
    return count("hidden_size");
  }

  public int intermediateSize() {
    return count("intermediate_size");
  }

  public int vocabularySize() {
    return count("vocab_size");
  }

  public int contextLength() {
    return count("max_position_embeddings");
  }

  public int heads() {
    return count("num_attention_heads");
  }

  public int kvHeads() {
    return has("num_key_value_heads") ? count("num_key_value_heads") : heads();
  }

  public int headDim() {
    if (has("qk_rope_head_dim")) {
      return count("qk_rope_head_dim"); // As transformers sets it for latent attention.
    }
    return has("head_dim") ? count("head_dim") : hiddenSize() / heads();
  }

  /** Routed experts in a layer that has them; 0 for a dense model. */
  public int experts() {
    return firstCount("n_routed_experts", "num_experts", "num_local_experts");
  }

  public int expertsPerToken() {
    return count("num_experts_per_tok");
  }

  public int expertSize() {
    return has("moe_intermediate_size") ? count("moe_intermediate_size") : intermediateSize();
  }

  /** The outputs of a classifier. */
  public int labels() {
    return has("id2label") ? value("id2label").size() : count("num_labels", 2);
  }

  public Rope rope() {
    return new Rope(this);
  }

  /**
   * Whether the config ties the output matrix to the embedding. The text model's word comes first.
   */
  public boolean tiesEmbeddings() {
    JsonNode tie = text.path(TIE);
    return (tie.isBoolean() ? tie : root.path(TIE)).booleanValue();
  }

  /**
   * Whether a model that has no output matrix, or a copy of its embedding there, counts as tied.
   */
  public boolean tiesByDefault() {
    return defaults.path(TIE).booleanValue();
  }

  /** The kind of each layer's attention, where the config lists them. */
  public List<String> layerTypes() {
    return value("layer_types").valueStream().map(JsonNode::asText).toList();
  }

  /** A key of the text model, or else of the model around it. */
  public JsonNode either(String key) {
    return has(key) ? value(key) : root.path(key);
  }

  public JsonNode value(String key) {
    return text.has(key) ? text.path(key) : defaults.path(key);
  }

  public boolean has(String key) {
    return !value(key).isMissingNode() && !value(key).isNull();
  }

  /** A whole number above zero. */
  public int count(String key) {
    int count = count(key, 0);
    if (count == 0) {
      throw invalid("needs " + key + ", as a whole number above zero");
    }
    return count;
  }

  /** A whole number that may be zero or absent. */
  public int count(String key, int absent) {
    JsonNode value = value(key);
    if (!has(key)) {
      return absent;
    }
    if (!value.canConvertToExactIntegral()
        || value.asDouble() < 0
        || value.asDouble() > MAX_COUNT) {
      throw invalid("has %s %s, not a whole number from 0 to %d".formatted(key, value, MAX_COUNT));
    }
    return value.intValue();
  }

  /** The first of several spellings that is present, or 0. */
  public int firstCount(String... keys) {
    return List.of(keys).stream()
        .filter(key -> value(key).isNumber())
        .findFirst()
        .map(key -> count(key, 0))
        .orElse(0);
  }

  public double number(String key, double absent) {
    return number(key, value(key), absent);
  }

  public double number(String key, JsonNode value, double absent) {
    if (value.isMissingNode() || value.isNull()) {
      return absent;
    }
    if (!value.isNumber() || !Double.isFinite(value.doubleValue()) || value.doubleValue() < 0) {
      throw invalid("has %s %s, not a number of zero or more".formatted(key, value));
    }
    return value.doubleValue();
  }

  public boolean flag(String key) {
    if (has(key) && !value(key).isBoolean()) {
      throw invalid("has %s %s, not true or false".formatted(key, value(key)));
    }
    return value(key).booleanValue();
  }

  /** Whether the file itself has the key, and not just the family's defaults. */
  public boolean states(String key) {
    return text.has(key);
  }

  /** A copy of the text model's keys. */
  public ObjectNode copy() {
    return text.deepCopy();
  }

  /** A refusal that completes the sentence "config.json in the repository ...". */
  public InvalidModelException invalid(String fault) {
    return new InvalidModelException("config.json in " + repository + " " + fault + ".");
  }
}
