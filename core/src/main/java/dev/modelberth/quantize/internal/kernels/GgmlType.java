package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.source.internal.weights.FloatFormat;

/** The tensor types of GGUF that are written. */
public enum GgmlType implements Encoding {
  F32(0, 1, 4),
  F16(1, 1, 2),
  BF16(30, 1, 2),
  Q4_0(2, 32, 18),
  Q5_0(6, 32, 22),
  Q8_0(8, 32, Q8Kernel.BLOCK_BYTES),
  Q4_K(12, 256, Q4kKernel.BLOCK_BYTES),
  Q6_K(14, 256, Q6kKernel.BLOCK_BYTES);

  public final int id;
  private final int blockWeights;
  private final int blockBytes;

  GgmlType(int id, int blockWeights, int blockBytes) {
    this.id = id;
    this.blockWeights = blockWeights;
    this.blockBytes = blockBytes;
  }

  /** This type if its blocks divide a row, or else the one that llama.cpp falls back to. */
  public GgmlType fitting(int columns) {
    if (columns % blockWeights == 0) {
      return this;
    }
    return switch (this) {
      case Q4_K -> Q5_0.fitting(columns);
      case Q6_K -> Q8_0.fitting(columns);
      default -> F16;
    };
  }

  @Override
  public int rowBytes(int columns) {
    return columns / blockWeights * blockBytes;
  }

  @Override
  public Kernel kernel(int columns) {
    return switch (this) {
      case F32 -> new Unquantized(FloatFormat.F32);
      case F16 -> new Unquantized(FloatFormat.F16);
      case BF16 -> new Unquantized(FloatFormat.BF16);
      case Q4_0 -> new Q4Kernel(columns, 4);
      case Q5_0 -> new Q4Kernel(columns, 5);
      case Q8_0 -> new Q8Kernel(columns);
      case Q4_K -> new Q4kKernel(columns);
      case Q6_K -> new Q6kKernel(columns);
    };
  }
}
