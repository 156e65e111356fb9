package dev.modelberth.source.internal.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;

/**
 * The rotary position settings. transformers 4 splits them between rope_scaling and the top of the
 * config; transformers 5 keeps them all in rope_parameters.
 */
public final class Rope {
  private static final String FULL_ATTENTION = "full_attention";
  private static final String ORIGINAL_CONTEXT = "original_max_position_embeddings";

  private final ModelConfig config;
  private final JsonNode settings;

  /** rope_parameters; where kinds of layer have their own, those of full attention. */
  private final JsonNode parameters;

  Rope(ModelConfig config) {
    this.config = config;
    JsonNode all = config.value("rope_parameters");
    this.parameters = all.has(FULL_ATTENTION) ? all.get(FULL_ATTENTION) : all;
    this.settings =
        config.value("rope_scaling").isEmpty() ? parameters : config.value("rope_scaling");
  }

  /** "default", or a kind of scaling such as "llama3", "linear" or "yarn". */
  public String type() {
    String type = settings.path("rope_type").asText(settings.path("type").asText("default"));
    // Phi-3's LongRoPE has gone by two other names.
    return has("long_factor") && type.matches("su|yarn") ? "longrope" : type;
  }

  public double theta() {
    return anywhere("rope_theta", 10_000);
  }

  /** The theta of layers with a sliding window, in a family that gives them their own. */
  public double localTheta() {
    JsonNode own = config.value("rope_parameters").at("/sliding_attention/rope_theta");
    return config.number("rope_theta", own, config.number("rope_local_base_freq", 10_000));
  }

  /** The context before it was scaled. As in transformers, a key at the top comes first. */
  public int originalContext() {
    return config.count(ORIGINAL_CONTEXT, (int) number(ORIGINAL_CONTEXT, config.contextLength()));
  }

  /** Whether that key at the top says something else than the scaling's own. */
  public boolean overridesOriginalContext() {
    return originalContext() != (int) number(ORIGINAL_CONTEXT, config.contextLength());
  }

  /**
   * Whether both spellings are there, and reading rope_parameters last would give another result.
   */
  public boolean isSpelledTwice() {
    if (!config.has("rope_scaling") || parameters.isEmpty()) {
      return false;
    }
    return config.value("rope_scaling").isEmpty()
        ? !type().equals("default") || has("partial_rotary_factor")
        : theta() != number("rope_theta", parameters.path("rope_theta").asDouble(theta()));
  }

  /** A setting that has a number for each pair of rotated dimensions. */
  public List<Float> factors(String key) {
    List<Float> factors =
        settings.path(key).valueStream().map(it -> (float) config.number(key, it, 0)).toList();
    if (factors.size() != dimensions() / 2) {
      throw config.invalid(
          "needs %d numbers in %s for its %s rope scaling"
              .formatted(dimensions() / 2, key, type()));
    }
    return factors;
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
    if (config.value("rope_parameters").has(FULL_ATTENTION)) {
      output.put("rope_local_base_freq", localTheta());
    }
    if (has("partial_rotary_factor")) {
      output.set("partial_rotary_factor", settings.get("partial_rotary_factor"));
    }
    if (!type().equals("default")) {
      output.set("rope_scaling", settings);
    }
  }

  /** rope_scaling takes the place of rope_parameters, which then only fills a gap at the top. */
  private double anywhere(String key, double absent) {
    double outer = config.number(key, absent);
    boolean topWins = config.states(key) && !config.value("rope_parameters").has(FULL_ATTENTION);
    return number(key, topWins ? outer : config.number(key, parameters.path(key), outer));
  }
}
