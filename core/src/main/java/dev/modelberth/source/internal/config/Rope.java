package dev.modelberth.source.internal.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

/**
 * The rotary position settings. transformers 4 splits them between rope_scaling and the top of the
 * config; transformers 5 keeps them all in rope_parameters.
 */
public final class Rope {
  private final ModelConfig config;
  private final JsonNode settings;

  Rope(ModelConfig config) {
    this.config = config;
    this.settings = config.value(config.has("rope_scaling") ? "rope_scaling" : "rope_parameters");
  }

  /** "default", or a kind of scaling such as "llama3", "linear" or "yarn". */
  public String type() {
    return settings.path("rope_type").asText(settings.path("type").asText("default"));
  }

  public double theta() {
    return anywhere("rope_theta", 10_000);
  }

  /** How many of a head's dimensions are rotated. */
  public int dimensions() {
    return (int) (config.headDim() * anywhere("partial_rotary_factor", 1));
  }

  /** A setting of the scaling that has a default. */
  public double number(String key, double absent) {
    return config.number(key, settings.path(key), absent);
  }

  /** A setting of the scaling that must be there. */
  public double number(String key) {
    double value = number(key, 0);
    if (value == 0) {
      throw config.invalid("needs %s for its %s rope scaling".formatted(key, type()));
    }
    return value;
  }

  public boolean has(String key) {
    return settings.hasNonNull(key);
  }

  public boolean flag(String key, boolean absent) {
    return settings.path(key).asBoolean(absent);
  }

  /**
   * Repeats rope_parameters in the old keys, without which transformers 4 takes theta as 10,000.
   */
  public void spellForTransformers4(ObjectNode output) {
    if (!config.has("rope_parameters")) {
      return;
    }
    output.put("rope_theta", theta());
    if (has("partial_rotary_factor")) {
      output.set("partial_rotary_factor", settings.get("partial_rotary_factor"));
    }
    if (!type().equals("default")) {
      output.set("rope_scaling", settings);
    }
  }

  private double anywhere(String key, double absent) {
    double outer = config.number(key, absent);
    return number(key, config.number(key, config.value("rope_parameters").path(key), outer));
  }
}
