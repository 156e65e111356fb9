package dev.modelberth.source.internal.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.Map;
import java.util.Set;

/** A model's weights, counted from its headers. Packed weights count as the weights they hold. */
record ParameterCount(long total, long active) {
  /** What compressed-tensors, GPTQ, AWQ and FP8 checkpoints keep beside a matrix. */
  private static final Set<String> QUANTIZATION_DATA =
      Set.of(
          "g_idx",
          "input_global_scale",
          "input_scale",
          "input_zero_point",
          "k_scale",
          "qzeros",
          "scales",
          "v_scale",
          "weight_g_idx",
          "weight_global_scale",
          "weight_scale",
          "weight_scale_2",
          "weight_scale_inv",
          "weight_shape",
          "weight_zero_point");

  static ParameterCount of(Map<String, StoredTensor> tensors, ModelConfig config) {
    int bits = packedBits(config.either("quantization_config"));
    long total = 0;
    long routed = 0;
    for (Map.Entry<String, StoredTensor> entry : tensors.entrySet()) {
      long weights = weightsIn(entry.getKey(), entry.getValue(), bits);
      total += weights;
      routed += entry.getKey().contains(".experts.") ? weights : 0;
    }
    int experts = config.experts();
    int chosen = config.firstCount("num_experts_per_tok");
    boolean sparse = chosen > 0 && chosen < experts;
    return new ParameterCount(
        total, sparse ? total - routed / experts * (experts - chosen) : total);
  }

  private static long weightsIn(String name, StoredTensor tensor, int bits) {
    String last = name.substring(name.lastIndexOf('.') + 1);
    if (last.equals("weight_packed") || last.equals("qweight")) {
      return tensor.length() * 8 / bits;
    }
    return QUANTIZATION_DATA.contains(last) ? 0 : tensor.elements();
  }

  private static int packedBits(JsonNode quantization) {
    int bits = quantization.path("bits").asInt();
    if (bits <= 0) {
      bits = quantization.path("config_groups").findPath("weights").path("num_bits").asInt();
    }
    return bits > 0 ? bits : 4;
  }
}
