package dev.modelberth.quantize;

/** The ways to store weights, under the names that recipes have. */
enum Scheme {
  W4A16("w4a16"),
  W8A16("w8a16"),
  FP8("fp8"),
  BF16("bf16"),
  Q8_0("q8_0"),
  Q4_0("q4_0"),
  Q4_K_M("q4_k_m"),
  AS_IS("as-is");

  final String label;

  Scheme(String label) {
    this.label = label;
  }

  boolean hasGroups() {
    return this == W4A16 || this == W8A16;
  }

  boolean isCompressedTensors() {
    return hasGroups() || this == FP8;
  }
}
