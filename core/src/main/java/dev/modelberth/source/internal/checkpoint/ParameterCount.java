package dev.modelberth.source.internal.checkpoint;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.weights.DType;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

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

  /** What MXFP4 and bitsandbytes keep there, and scales of activations. */
  private static final Pattern OTHER_DATA =
      Pattern.compile(
          ".*(_proj_scales|\\.(nested_)?(absmax|quant_map)|\\.quant_state\\..*|\\.(SCB|weight_format|activation_scale))");

  static ParameterCount of(Map<String, StoredTensor> tensors, ModelConfig config) {
    int bits = packedBits(config.either("quantization_config"));
    long total = 0;
    long routed = 0;
    for (Map.Entry<String, StoredTensor> entry : tensors.entrySet()) {
      long weights = weightsIn(entry.getKey(), entry.getValue(), tensors, bits);
      total += weights;
      routed += entry.getKey().contains(".experts.") ? weights : 0;
    }
    int experts = config.experts();
    int chosen = config.firstCount("num_experts_per_tok", "experts_per_token");
    boolean sparse = chosen > 0 && chosen < experts;
    return new ParameterCount(
        total, sparse ? total - routed / experts * (experts - chosen) : total);
  }

  static boolean isQuantizationData(String name) {
    return QUANTIZATION_DATA.contains(name.substring(name.lastIndexOf('.') + 1))
        || OTHER_DATA.matcher(name).matches();
  }

  private static long weightsIn(
      String name, StoredTensor tensor, Map<String, StoredTensor> all, int bits) {
    if (isQuantizationData(name)) {
      return 0;
    }
    // MXFP4, bitsandbytes and NVFP4 keep two weights in a byte.
    boolean fourBitFloats =
        name.endsWith("_blocks")
            || all.containsKey(name + ".absmax")
            || (tensor.dtype() == DType.U8 && all.containsKey(name + "_scale"));
    if (fourBitFloats) {
      return tensor.length() * 2;
    }
    return name.matches(".*\\.(weight_packed|qweight)")
        ? tensor.length() * 8 / bits
        : tensor.elements();
  }

  private static int packedBits(JsonNode quantization) {
    int bits = quantization.path("bits").asInt();
    if (bits <= 0) {
      bits = quantization.path("config_groups").findPath("weights").path("num_bits").asInt();
    }
    return bits > 0 ? bits : 4;
  }
}
