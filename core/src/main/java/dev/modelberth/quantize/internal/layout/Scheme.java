package dev.modelberth.quantize.internal.layout;

import java.util.List;
import java.util.Locale;

/** The ways to store weights, under the names that recipes have. */
public enum Scheme {
  W4A16("w4a16"),
  W8A16("w8a16"),
  FP8("fp8"),
  BF16("bf16"),
  Q8_0("q8_0"),
  Q4_0("q4_0"),
  Q4_K_M("q4_k_m"),
  AS_IS("as-is");

  /** What vLLM takes, largest first. */
  public static final List<Integer> GROUP_SIZES = List.of(128, 64, 32);

  public final String label;

  Scheme(String label) {
    this.label = label;
  }

  public boolean hasGroups() {
    return this == W4A16 || this == W8A16;
  }

  public boolean takesCalibration() {
    return this == W4A16 || this == Q4_0 || this == Q4_K_M;
  }

  public boolean isCompressedTensors() {
    return hasGroups() || this == FP8;
  }

  /** The scheme of a recipe's name. */
  public static Scheme of(String name) {
    return valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
  }
}
