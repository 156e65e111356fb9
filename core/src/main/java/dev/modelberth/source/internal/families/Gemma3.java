package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;

/** Gemma 3's text model: norms on queries and keys, and another rope theta in windowed layers. */
final class Gemma3 implements Architecture {
  @Override
  public String modelType() {
    return "gemma3_text";
  }

  @Override
  public List<String> classNames() {
    return List.of("Gemma3ForCausalLM");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    Gemma2.sharedDefaults(defaults)
        .put("vocab_size", 262_208)
        .put("max_position_embeddings", 131_072)
        .put("rope_theta", 1e6)
        .put("sliding_window_pattern", 6);
  }

  @Override
  public float normOffset() {
    return 1;
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    Gemma2.decoder(config).qkNorm(true).describe(layout);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    List<String> types = config.layerTypes();
    int firstFull = types.indexOf("full_attention");
    int period =
        types.isEmpty()
            ? config.count("sliding_window_pattern")
            : (firstFull < 0 ? types.size() : firstFull) + 1;
    if (!config
        .value("rope_parameters")
        .at("/sliding_attention/rope_type")
        .asText("default")
        .equals("default")) {
      throw config.invalid(
          "scales the rope of its windowed layers, which llama.cpp's Gemma 3 can't");
    }
    Gemma2.profile("gemma3", config, gguf, period, 62)
        .count("attention.sliding_window_pattern", period)
        .number("rope.freq_base_swa", config.rope().localTheta());
    if (config.has("final_logit_softcapping")) {
      gguf.number("final_logit_softcapping", config.number("final_logit_softcapping", 0));
    }
  }
}
