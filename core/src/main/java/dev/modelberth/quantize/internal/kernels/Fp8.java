package dev.modelberth.quantize.internal.kernels;

/** compressed-tensors' FP8: E4M3 weights, with a scale for each row. */
public record Fp8() implements Encoding {
  @Override
  public int rowBytes(int columns) {
    return columns;
  }

  @Override
  public int scalesPerRow(int columns) {
    return 1;
  }

  @Override
  public Kernel kernel(int columns) {
    return new Fp8Kernel(columns);
  }
}
