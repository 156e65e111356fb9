package dev.modelberth.quantize.internal.gguf;

import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import java.util.Map;

/** What llama.cpp calls a model's tensors. */
public final class GgufNames {
  private GgufNames() {}

  /** The name of a matrix, which is the same in every family. A layer's experts share one. */
  public static String of(Tensor matrix) {
    return of(matrix, Map.of());
  }

  static String of(Tensor tensor, Map<Role, String> renamed) {
    return (tensor.layer() == Tensor.NONE ? "" : "blk." + tensor.layer() + ".")
        + renamed.getOrDefault(tensor.role(), usualName(tensor.role()))
        + (tensor.bias() ? ".bias" : ".weight");
  }

  private static String usualName(Role role) {
    return switch (role) {
      case EMBEDDING -> "token_embd";
      case POSITION_EMBEDDING -> "position_embd";
      case TYPE_EMBEDDING -> "token_types";
      case EMBEDDING_NORM -> "token_embd_norm";
      case ATTENTION_NORM -> "attn_norm";
      case QUERY -> "attn_q";
      case KEY -> "attn_k";
      case VALUE -> "attn_v";
      case QUERY_KEY_VALUE -> "attn_qkv";
      case QUERY_LATENT -> "attn_q_a";
      case QUERY_LATENT_NORM -> "attn_q_a_norm";
      case QUERY_FROM_LATENT -> "attn_q_b";
      case KV_LATENT -> "attn_kv_a_mqa";
      case KV_LATENT_NORM -> "attn_kv_a_norm";
      case KV_FROM_LATENT -> "attn_kv_b";
      case QUERY_NORM -> "attn_q_norm";
      case KEY_NORM -> "attn_k_norm";
      case ATTENTION_OUTPUT -> "attn_output";
      case ATTENTION_OUTPUT_NORM -> "attn_output_norm";
      case MLP_NORM -> "ffn_norm";
      case GATE -> "ffn_gate";
      case UP, GATE_UP -> "ffn_up";
      case DOWN -> "ffn_down";
      case LAYER_OUTPUT_NORM -> "layer_output_norm";
      case ROUTER -> "ffn_gate_inp";
      case ROUTER_CORRECTION -> "exp_probs_b";
      case EXPERT_GATE -> "ffn_gate_exps";
      case EXPERT_UP -> "ffn_up_exps";
      case EXPERT_DOWN -> "ffn_down_exps";
      case SHARED_GATE -> "ffn_gate_shexp";
      case SHARED_UP -> "ffn_up_shexp";
      case SHARED_DOWN -> "ffn_down_shexp";
      case OUTPUT_NORM -> "output_norm";
      case OUTPUT -> "output";
      case POOLER, SCORE -> throw new IllegalStateException(role + " belongs in the head's file.");
    };
  }
}
