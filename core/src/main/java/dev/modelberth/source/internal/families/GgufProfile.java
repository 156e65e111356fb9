package dev.modelberth.source.internal.families;

import dev.modelberth.source.internal.config.ModelConfig;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What an architecture says about its form in llama.cpp, beyond what all of them share. */
public final class GgufProfile {
  private final Map<String, Integer> counts = new LinkedHashMap<>();
  private final Map<String, Double> numbers = new LinkedHashMap<>();
  private final Map<String, Boolean> flags = new LinkedHashMap<>();
  private final Map<Role, String> tensorNames = new EnumMap<>(Role.class);
  private final List<String> notes = new ArrayList<>();
  private String name = "";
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

  GgufProfile note(String sentence) {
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
