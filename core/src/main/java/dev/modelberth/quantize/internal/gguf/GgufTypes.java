package dev.modelberth.quantize.internal.gguf;

import dev.modelberth.quantize.internal.kernels.GgmlType;
import dev.modelberth.quantize.internal.layout.Scheme;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;

/** Chooses each tensor's type as llama-quantize does for the recipe of the same name. */
record GgufTypes(Scheme scheme, Checkpoint checkpoint) {
  /** The value of {@code general.file_type}. */
  int fileType() {
    return switch (scheme) {
      case Q4_0 -> 2;
      case Q8_0 -> 7;
      case Q4_K_M -> 15;
      default -> 32;
    };
  }

  GgmlType of(GgufTensor tensor) {
    if (tensor instanceof GgufTensor.Copied copied && !copied.staysF32()) {
      return wanted(copied.first()).fitting(copied.first().columns());
    }
    return GgmlType.F32;
  }

  private GgmlType wanted(Tensor matrix) {
    return switch (scheme) {
      case Q8_0 -> GgmlType.Q8_0;
      case Q4_0 -> givesLogits(matrix) ? GgmlType.Q6_K : GgmlType.Q4_0;
      case Q4_K_M -> givesLogits(matrix) || isSensitive(matrix) ? GgmlType.Q6_K : GgmlType.Q4_K;
      default -> GgmlType.BF16;
    };
  }

  /** As in llama.cpp, the embedding counts wherever there is no output matrix. */
  private boolean givesLogits(Tensor matrix) {
    boolean noOutput = checkpoint.tied() || checkpoint.info().classifier();
    return matrix.role() == (noOutput ? Role.EMBEDDING : Role.OUTPUT);
  }

  /** Values and down projections, in the first and last eighth of the layers and every third. */
  private boolean isSensitive(Tensor matrix) {
    int layers = checkpoint.info().layers();
    int layer = matrix.layer();
    return switch (matrix.role()) {
      case VALUE, QUERY_KEY_VALUE, DOWN, EXPERT_DOWN, SHARED_DOWN ->
          layer < layers / 8 || layer >= 7 * layers / 8 || (layer - layers / 8) % 3 == 2;
      default -> false;
    };
  }
}
