package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;
import java.util.stream.IntStream;

/** Qwen3 with routed experts in place of the MLP. */
final class Qwen3Moe implements Architecture {
  @Override
  public String modelType() {
    return "qwen3_moe";
  }

  @Override
  public List<String> classNames() {
    return List.of("Qwen3MoeForCausalLM");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults.put("decoder_sparse_step", 1).put("max_position_embeddings", 32_768);
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    Qwen3.attention(config).expertsIn(layer -> hasExperts(config, layer)).describe(layout);
  }

  private static boolean hasExperts(ModelConfig config, int layer) {
    for (JsonNode dense : config.value("mlp_only_layers")) {
      if (dense.asInt() == layer) {
        return false;
      }
    }
    return (layer + 1) % config.count("decoder_sparse_step") == 0;
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    if (!IntStream.range(0, config.layers()).allMatch(layer -> hasExperts(config, layer))) {
      throw config.invalid("has layers without experts, which llama.cpp's Qwen3-MoE can't run");
    }
    if (!config.flag("norm_topk_prob") || config.flag("attention_bias")) {
      throw config.invalid(
          "must set norm_topk_prob and not attention_bias, as llama.cpp's Qwen3-MoE assumes");
    }
    gguf.decoder("qwen3moe", config).experts(config);
  }

  /** transformers 5 saves num_local_experts, and vLLM on transformers 4 reads num_experts. */
  @Override
  public void editConfig(ObjectNode output, ModelConfig config) {
    output.put("num_experts", config.experts());
  }
}
