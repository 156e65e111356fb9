package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;

/** Mistral with routed experts in place of the MLP, which llama.cpp runs as Llama. */
final class Mixtral implements Architecture {
  @Override
  public String modelType() {
    return "mixtral";
  }

  @Override
  public List<String> classNames() {
    return List.of("MixtralForCausalLM");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults
        .put("num_key_value_heads", 8)
        .put("max_position_embeddings", 131_072)
        .put("num_local_experts", 8)
        .put("num_experts_per_tok", 2)
        .put("rms_norm_eps", 1e-5)
        .put("rope_theta", 1e6);
  }

  /** transformers 5 renames the block in memory, and so in adapters and in fused checkpoints. */
  @Override
  public String canonicalName(String stored) {
    return stored.replace(".mlp.", ".block_sparse_moe.");
  }

  @Override
  public boolean vllmKnows(String stored) {
    return canonicalName(stored).equals(stored);
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    new Decoder(config)
        .expertsIn(layer -> true)
        .expertNames("block_sparse_moe", "w1", "w3", "w2")
        .describe(layout);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    gguf.decoder("llama", config)
        .interleaveRope()
        .experts(config)
        .endContextAtWindow("Mixtral", config);
  }
}
