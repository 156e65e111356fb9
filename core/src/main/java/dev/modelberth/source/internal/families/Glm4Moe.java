package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** GLM-4.5 and 4.6: a few dense layers, then routed and shared experts behind a sigmoid router. */
final class Glm4Moe implements Architecture {
  private static final int SIGMOID_GATING = 2;
  private static final Pattern LAYER = Pattern.compile("model\\.layers\\.(\\d{1,9})\\.");

  @Override
  public String modelType() {
    return "glm4_moe";
  }

  @Override
  public List<String> classNames() {
    return List.of("Glm4MoeForCausalLM");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults
        .put("first_k_dense_replace", 1)
        .put("max_position_embeddings", 131_072)
        .put("n_shared_experts", 1)
        .put("norm_topk_prob", true)
        .put("partial_rotary_factor", 0.5)
        .put("rms_norm_eps", 1e-5);
  }

  @Override
  public Optional<String> leavesOut(String name, ModelConfig config) {
    return predictionLayer(name, config);
  }

  /** The layers after the last serve speculative decoding alone, and transformers skips them. */
  static Optional<String> predictionLayer(String name, ModelConfig config) {
    Matcher layer = LAYER.matcher(name);
    int beyond = layer.lookingAt() ? Integer.parseInt(layer.group(1)) - config.layers() : -1;
    return beyond >= 0 && beyond < Math.max(1, config.count("num_nextn_predict_layers", 0))
        ? Optional.of("the multi-token prediction layer")
        : Optional.empty();
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    experts(config)
        .qkvBias(config.flag("attention_bias"))
        .qkNorm(config.flag("use_qk_norm"))
        .partialRope()
        .describe(layout);
  }

  static Decoder experts(ModelConfig config) {
    int denseLayers = config.count("first_k_dense_replace", 0);
    return new Decoder(config)
        .expertsIn(layer -> layer >= denseLayers)
        .sharedExperts(config.count("n_shared_experts", 0))
        .routerCorrection();
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    if (config.count("n_group", 1) > 1) {
      throw config.invalid("routes by groups of experts, which llama.cpp's GLM doesn't");
    }
    profile("glm4moe", config, gguf).rename(Role.MLP_NORM, "post_attention_norm");
  }

  static GgufProfile profile(String name, ModelConfig config, GgufProfile gguf) {
    return gguf.decoder(name, config)
        .experts(config)
        .count("expert_shared_count", config.count("n_shared_experts", 0))
        .count("leading_dense_block_count", config.count("first_k_dense_replace", 0))
        .count("expert_gating_func", SIGMOID_GATING)
        .number("expert_weights_scale", config.number("routed_scaling_factor", 1))
        .flag("expert_weights_norm", config.flag("norm_topk_prob"));
  }

  @Override
  public void editConfig(ObjectNode output, ModelConfig config) {
    output.put("num_nextn_predict_layers", 0);
  }
}
