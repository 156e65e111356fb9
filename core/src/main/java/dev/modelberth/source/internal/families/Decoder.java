package dev.modelberth.source.internal.families;

import dev.modelberth.source.internal.config.ModelConfig;
import java.util.function.IntPredicate;

/** The shape that Llama and its descendants share, and the ways in which they vary it. */
public final class Decoder {
  private static final String EXPERTS = "mlp.experts";

  private final ModelConfig config;
  private boolean qkvBias;
  private boolean outputBias;
  private boolean mlpBias;
  private boolean qkNorm;
  private boolean routerCorrection;
  private int sharedExperts;
  private IntPredicate hasExperts = layer -> false;

  Decoder(ModelConfig config) {
    this.config = config;
  }

  Decoder qkvBias(boolean present) {
    this.qkvBias = present;
    return this;
  }

  Decoder outputBias(boolean present) {
    this.outputBias = present;
    return this;
  }

  Decoder mlpBias(boolean present) {
    this.mlpBias = present;
    return this;
  }

  Decoder qkNorm(boolean present) {
    this.qkNorm = present;
    return this;
  }

  Decoder expertsIn(IntPredicate layers) {
    this.hasExperts = layers;
    return this;
  }

  Decoder sharedExperts(int count) {
    this.sharedExperts = count;
    return this;
  }

  Decoder routerCorrection() {
    this.routerCorrection = true;
    return this;
  }

  /** Refuses, for GGUF, settings that llama.cpp would silently ignore. */
  public static void requirePlain(ModelConfig config) {
    String activation = config.value("hidden_act").asText("silu");
    if (!activation.equals("silu") && !activation.equals("swish")) {
      throw config.invalid("has hidden_act \"" + activation + "\", and llama.cpp would run silu");
    }
    if (config.flag("use_sliding_window")
        && config.has("sliding_window")
        && config.count("max_window_layers", 0) < config.layers()) {
      throw config.invalid("sets use_sliding_window, which llama.cpp would ignore");
    }
  }

  void describe(Layout layout) {
    if (config.heads() % config.kvHeads() != 0) {
      throw config.invalid(
          "has %d attention heads, which %d key-value heads don't divide"
              .formatted(config.heads(), config.kvHeads()));
    }
    int hidden = config.hiddenSize();
    Layout.Scope top = layout.top();
    top.matrix(Role.EMBEDDING, "model.embed_tokens", config.vocabularySize(), hidden);
    for (int i = 0; i < config.layers(); i++) {
      Layout.Scope layer = layout.layer("model.layers.", i);
      attention(layer);
      layer.norm(Role.MLP_NORM, "post_attention_layernorm", hidden);
      if (hasExperts.test(i)) {
        experts(layer);
      } else {
        layer.linear(Role.GATE, "mlp.gate_proj", config.intermediateSize(), hidden, mlpBias);
        layer.linear(Role.UP, "mlp.up_proj", config.intermediateSize(), hidden, mlpBias);
        layer.linear(Role.DOWN, "mlp.down_proj", hidden, config.intermediateSize(), mlpBias);
      }
    }
    top.norm(Role.OUTPUT_NORM, "model.norm", hidden);
    if (config.isClassifier()) {
      top.matrix(Role.SCORE, "score", config.labels(), hidden);
    } else if (!layout.tied()) {
      top.matrix(Role.OUTPUT, "lm_head", config.vocabularySize(), hidden);
    }
  }

  private void attention(Layout.Scope layer) {
    int hidden = config.hiddenSize();
    int queries = config.heads() * config.headDim();
    int keys = config.kvHeads() * config.headDim();
    layer.norm(Role.ATTENTION_NORM, "input_layernorm", hidden);
    layer.linear(Role.QUERY, "self_attn.q_proj", queries, hidden, qkvBias);
    layer.linear(Role.KEY, "self_attn.k_proj", keys, hidden, qkvBias);
    layer.linear(Role.VALUE, "self_attn.v_proj", keys, hidden, qkvBias);
    if (qkNorm) {
      layer.norm(Role.QUERY_NORM, "self_attn.q_norm", config.headDim());
      layer.norm(Role.KEY_NORM, "self_attn.k_norm", config.headDim());
    }
    layer.linear(Role.ATTENTION_OUTPUT, "self_attn.o_proj", hidden, queries, outputBias);
  }

  private void experts(Layout.Scope layer) {
    int hidden = config.hiddenSize();
    int width = config.expertSize();
    int experts = config.experts();
    if (config.expertsPerToken() > experts) {
      throw config.invalid(
          "picks %d experts for a token, out of %d".formatted(config.expertsPerToken(), experts));
    }
    layer.matrix(Role.ROUTER, "mlp.gate", experts, hidden);
    if (routerCorrection) {
      layer.bias(Role.ROUTER_CORRECTION, "mlp.gate.e_score_correction_bias", experts);
    }
    layer.unfuse(EXPERTS, "gate_up_proj", width, hidden, "gate_proj", "up_proj");
    layer.unfuse(EXPERTS, "down_proj", hidden, width, "down_proj");
    for (int i = 0; i < experts; i++) {
      Layout.Scope expert = layer.expert(EXPERTS, i);
      expert.matrix(Role.EXPERT_GATE, "gate_proj", width, hidden);
      expert.matrix(Role.EXPERT_UP, "up_proj", width, hidden);
      expert.matrix(Role.EXPERT_DOWN, "down_proj", hidden, width);
    }
    if (sharedExperts > 0) {
      int shared = width * sharedExperts;
      layer.matrix(Role.SHARED_GATE, "mlp.shared_experts.gate_proj", shared, hidden);
      layer.matrix(Role.SHARED_UP, "mlp.shared_experts.up_proj", shared, hidden);
      layer.matrix(Role.SHARED_DOWN, "mlp.shared_experts.down_proj", hidden, shared);
    }
  }
}
