package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;
import java.util.Optional;

/** DeepSeek-V3 and R1: latent attention, and GLM's experts routed by groups. */
final class DeepseekV3 implements Architecture {
  @Override
  public String modelType() {
    return "deepseek_v3";
  }

  @Override
  public List<String> classNames() {
    return List.of("DeepseekV3ForCausalLM");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults
        .put("first_k_dense_replace", 3)
        .put("max_position_embeddings", 4096)
        .put("n_shared_experts", 1)
        .put("n_group", 8)
        .put("topk_group", 4)
        .put("norm_topk_prob", true)
        .put("routed_scaling_factor", 2.5)
        .put("rope_interleave", true)
        .put("q_lora_rank", 1536)
        .put("kv_lora_rank", 512)
        .put("qk_rope_head_dim", 64)
        .put("qk_nope_head_dim", 128)
        .put("v_head_dim", 128);
  }

  @Override
  public Optional<String> leavesOut(String name, ModelConfig config) {
    return Glm4Moe.predictionLayer(name, config);
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    if (!config.flag("rope_interleave") || config.flag("attention_bias")) {
      throw config.invalid(
          "must set rope_interleave and not attention_bias, as llama.cpp and vLLM assume");
    }
    Glm4Moe.experts(config).attention(layer -> latentAttention(config, layer)).describe(layout);
  }

  private static void latentAttention(ModelConfig config, Layout.Scope layer) {
    int hidden = config.hiddenSize();
    int plain = config.count("qk_nope_head_dim");
    int values = config.count("v_head_dim");
    int queries = config.heads() * (plain + config.headDim());
    int queryRank = config.count("q_lora_rank", 0);
    int rank = config.count("kv_lora_rank");
    if (queryRank == 0) {
      layer.matrix(Role.QUERY, "self_attn.q_proj", queries, hidden);
    } else {
      layer.matrix(Role.QUERY_LATENT, "self_attn.q_a_proj", queryRank, hidden);
      layer.norm(Role.QUERY_LATENT_NORM, "self_attn.q_a_layernorm", queryRank);
      layer.matrix(Role.QUERY_FROM_LATENT, "self_attn.q_b_proj", queries, queryRank);
    }
    layer.matrix(Role.KV_LATENT, "self_attn.kv_a_proj_with_mqa", rank + config.headDim(), hidden);
    layer.norm(Role.KV_LATENT_NORM, "self_attn.kv_a_layernorm", rank);
    layer.matrix(
        Role.KV_FROM_LATENT, "self_attn.kv_b_proj", config.heads() * (plain + values), rank);
    layer.matrix(Role.ATTENTION_OUTPUT, "self_attn.o_proj", hidden, config.heads() * values);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    int queryRank = config.count("q_lora_rank", 0);
    if (queryRank > 0 && (config.layers() == 26 || config.layers() == 27)) {
      throw config.invalid(
          "has a q_lora_rank, which llama.cpp ignores at the depth of DeepSeek-V2-Lite");
    }
    int rank = config.count("kv_lora_rank");
    Glm4Moe.profile("deepseek2", config, gguf)
        .count("attention.head_count_kv", 1)
        .count("attention.key_length", rank + config.headDim())
        .count("attention.value_length", rank)
        .count("attention.key_length_mla", config.count("qk_nope_head_dim") + config.headDim())
        .count("attention.value_length_mla", config.count("v_head_dim"))
        .count("attention.q_lora_rank", queryRank)
        .count("attention.kv_lora_rank", rank)
        .count("expert_group_count", config.count("n_group", 1))
        .count("expert_group_used_count", config.count("topk_group", 1));
  }

  @Override
  public void editConfig(ObjectNode output, ModelConfig config) {
    output.put("num_nextn_predict_layers", 0).remove("auto_map");
  }
}
