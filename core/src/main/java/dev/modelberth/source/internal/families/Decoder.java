package dev.modelberth.source.internal.families;

import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/** The shape that Llama and its descendants share, and the ways in which they vary it. */
public final class Decoder {

  private final ModelConfig config;
  private boolean qkvBias;
  private boolean outputBias;
  private boolean mlpBias;
  private boolean qkNorm;
  private boolean routerCorrection;
  private boolean outputNorms;
  private boolean fusedProjections;
  private boolean partialRope;
  private int sharedExperts;
  private String expertBlock = "mlp";
  private List<String> expertParts = List.of("gate_proj", "up_proj", "down_proj");
  private Consumer<Layout.Scope> attention = this::groupedAttention;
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

  /** Normalizes what attention and the MLP give, as well as what they take. */
  Decoder outputNorms() {
    this.outputNorms = true;
    return this;
  }

  /** Stores queries, keys and values as one matrix, and gate and up as another. */
  Decoder fusedProjections() {
    this.fusedProjections = true;
    return this;
  }

  /** Honours partial_rotary_factor. */
  Decoder partialRope() {
    this.partialRope = true;
    return this;
  }

  Decoder expertNames(String block, String gate, String up, String down) {
    this.expertBlock = block;
    this.expertParts = List.of(gate, up, down);
    return this;
  }

  /** Describes another kind of attention, from after its norm. */
  Decoder attention(Consumer<Layout.Scope> description) {
    this.attention = description;
    return this;
  }

  void describe(Layout layout) {
    if (!partialRope && config.rope().dimensions() != config.headDim()) {
      throw config.invalid(
          ("rotates %d of a head's %d dimensions, which transformers ignores for this family and an"
                  + " engine may not. Remove its partial_rotary_factor")
              .formatted(config.rope().dimensions(), config.headDim()));
    }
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
      layer.norm(Role.ATTENTION_NORM, "input_layernorm", hidden);
      attention.accept(layer);
      if (outputNorms) {
        layer.norm(Role.ATTENTION_OUTPUT_NORM, "post_attention_layernorm", hidden);
        layer.norm(Role.LAYER_OUTPUT_NORM, "post_feedforward_layernorm", hidden);
      }
      layer.norm(
          Role.MLP_NORM,
          outputNorms ? "pre_feedforward_layernorm" : "post_attention_layernorm",
          hidden);
      if (hasExperts.test(i)) {
        experts(layer);
      } else {
        mlp(layer);
      }
    }
    top.norm(Role.OUTPUT_NORM, "model.norm", hidden);
    if (config.isClassifier()) {
      top.matrix(Role.SCORE, "score", config.labels(), hidden);
    } else if (!layout.tied()) {
      top.matrix(Role.OUTPUT, "lm_head", config.vocabularySize(), hidden);
    }
  }

  private void mlp(Layout.Scope layer) {
    int hidden = config.hiddenSize();
    int width = config.intermediateSize();
    if (fusedProjections) {
      layer.matrix(Role.GATE_UP, "mlp.gate_up_proj", 2 * width, hidden);
    } else {
      layer.linear(Role.GATE, "mlp.gate_proj", width, hidden, mlpBias);
      layer.linear(Role.UP, "mlp.up_proj", width, hidden, mlpBias);
    }
    layer.linear(Role.DOWN, "mlp.down_proj", hidden, width, mlpBias);
  }

  private void groupedAttention(Layout.Scope layer) {
    int hidden = config.hiddenSize();
    int queries = config.heads() * config.headDim();
    int keys = config.kvHeads() * config.headDim();
    if (fusedProjections) {
      layer.matrix(Role.QUERY_KEY_VALUE, "self_attn.qkv_proj", queries + 2 * keys, hidden);
    } else {
      layer.linear(Role.QUERY, "self_attn.q_proj", queries, hidden, qkvBias);
      layer.linear(Role.KEY, "self_attn.k_proj", keys, hidden, qkvBias);
      layer.linear(Role.VALUE, "self_attn.v_proj", keys, hidden, qkvBias);
    }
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
    layer.matrix(Role.ROUTER, expertBlock + ".gate", experts, hidden);
    if (routerCorrection) {
      layer.bias(Role.ROUTER_CORRECTION, "mlp.gate.e_score_correction_bias", experts);
    }
    String module = expertBlock + ".experts";
    layer.unfuse(module, "gate_up_proj", width, hidden, expertParts.get(0), expertParts.get(1));
    layer.unfuse(module, "down_proj", hidden, width, expertParts.get(2));
    for (int i = 0; i < experts; i++) {
      Layout.Scope expert = layer.expert(module, i);
      expert.matrix(Role.EXPERT_GATE, expertParts.get(0), width, hidden);
      expert.matrix(Role.EXPERT_UP, expertParts.get(1), width, hidden);
      expert.matrix(Role.EXPERT_DOWN, expertParts.get(2), hidden, width);
    }
    if (sharedExperts > 0) {
      int shared = width * sharedExperts;
      layer.matrix(Role.SHARED_GATE, "mlp.shared_experts.gate_proj", shared, hidden);
      layer.matrix(Role.SHARED_UP, "mlp.shared_experts.up_proj", shared, hidden);
      layer.matrix(Role.SHARED_DOWN, "mlp.shared_experts.down_proj", hidden, shared);
    }
  }
}
