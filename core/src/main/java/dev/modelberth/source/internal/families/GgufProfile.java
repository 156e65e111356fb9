package dev.modelberth.source.internal.families;

import dev.modelberth.source.internal.config.ModelConfig;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** What an architecture says about its form in llama.cpp, beyond what all of them share. */
public final class GgufProfile {
  private final Map<String, Integer> counts = new LinkedHashMap<>();
  private final Map<String, Double> numbers = new LinkedHashMap<>();
  private final Map<String, Boolean> flags = new LinkedHashMap<>();
  private final Map<Role, String> tensorNames = new EnumMap<>(Role.class);
  private final List<String> notes = new ArrayList<>();
  private String name = "";
  private final Set<String> corrections = new TreeSet<>();
  private String activationKey = "hidden_act";
  private List<String> activations = List.of("silu", "swish");
  private boolean ownWindows;
  private boolean rotary;
  private boolean interleavesRope;

  public GgufProfile() {}

  /** Starts the profile of a model with rotary positions and RMS norms. */
  GgufProfile decoder(String name, ModelConfig config) {
    this.rotary = true;
    return named(name)
        .count("attention.head_count_kv", config.kvHeads())
        .count("attention.key_length", config.headDim())
        .count("attention.value_length", config.headDim())
        .number("attention.layer_norm_rms_epsilon", config.number("rms_norm_eps", 1e-6));
  }

  GgufProfile experts(ModelConfig config) {
    return count("expert_count", config.experts())
        .count("expert_used_count", config.expertsPerToken())
        .count("expert_feed_forward_length", config.expertSize());
  }

  /** The key that names the MLP's activation, and the names of the one that llama.cpp runs. */
  GgufProfile activation(String key, String... names) {
    this.activationKey = key;
    this.activations = List.of(names);
    return this;
  }

  /** Says that the family has dealt with its sliding windows. */
  GgufProfile ownWindows() {
    this.ownWindows = true;
    return this;
  }

  /** Where llama.cpp has no sliding window, the model is the same only within one. */
  GgufProfile endContextAtWindow(String family, ModelConfig config) {
    int window = config.count("sliding_window", 0);
    if (window > 0 && window < config.contextLength()) {
      count("context_length", window)
          .note(
              "llama.cpp has no sliding window for %s, so the context is %d tokens."
                  .formatted(family, window));
      if (!config.states("sliding_window")) {
        corrections.add("default sliding window");
      }
    }
    return ownWindows();
  }

  /** Refuses settings of a decoder that llama.cpp would silently ignore. */
  public void requireNothingIgnored(ModelConfig config) {
    String activation = config.value(activationKey).asText(activations.get(0));
    if (rotary && !activations.contains(activation)) {
      throw config.invalid(
          "has %s \"%s\", and llama.cpp would run %s"
              .formatted(activationKey, activation, activations.get(0)));
    }
    // Qwen's windows start at max_window_layers, unless the layers are listed or have experts.
    boolean slides =
        config.layerTypes().isEmpty()
            ? config.experts() > 0 || config.count("max_window_layers", 0) < config.layers()
            : config.layerTypes().contains("sliding_attention");
    boolean hasWindow = config.has("sliding_window") || !config.states("sliding_window");
    if (!ownWindows && config.flag("use_sliding_window") && hasWindow && slides) {
      throw config.invalid("sets use_sliding_window, which llama.cpp would ignore");
    }
  }

  /** See ArtifactLayout's corrections. */
  public Set<String> corrections() {
    return corrections;
  }

  GgufProfile named(String name) {
    this.name = name;
    return this;
  }

  GgufProfile interleaveRope() {
    this.interleavesRope = true;
    return this;
  }

  GgufProfile count(String key, int value) {
    counts.put(key, value);
    return this;
  }

  GgufProfile number(String key, double value) {
    numbers.put(key, value);
    return this;
  }

  GgufProfile flag(String key, boolean value) {
    flags.put(key, value);
    return this;
  }

  GgufProfile rename(Role role, String tensorName) {
    tensorNames.put(role, tensorName);
    return this;
  }

  public GgufProfile note(String sentence) {
    notes.add(sentence);
    return this;
  }

  /** What a user should hear about this form of the model. */
  public List<String> notes() {
    return notes;
  }

  /** The value of general.architecture, and the prefix of the keys below. */
  public String name() {
    return name;
  }

  public boolean rotary() {
    return rotary;
  }

  /** Whether llama.cpp rotates neighbouring dimensions, where transformers rotates two halves. */
  public boolean interleavesRope() {
    return interleavesRope;
  }

  public Map<String, Integer> counts() {
    return counts;
  }

  public Map<String, Double> numbers() {
    return numbers;
  }

  public Map<String, Boolean> flags() {
    return flags;
  }

  /** The roles whose tensors go by another name than usual. */
  public Map<Role, String> tensorNames() {
    return tensorNames;
  }
}
