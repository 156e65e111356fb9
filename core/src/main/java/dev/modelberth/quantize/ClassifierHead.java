package dev.modelberth.quantize;

import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;

/**
 * A classifier's last layers, which llama-server doesn't run. They are stored beside the GGUF file
 * as F32 safetensors, under their names in the source.
 */
final class ClassifierHead {
  static final String FILE_NAME = "head.safetensors";

  private ClassifierHead() {}

  static boolean holds(Tensor tensor) {
    return tensor.role() == Role.POOLER || tensor.role() == Role.SCORE;
  }
}
