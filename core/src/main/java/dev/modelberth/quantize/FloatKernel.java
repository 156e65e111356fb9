package dev.modelberth.quantize;

import dev.modelberth.quantize.Kernel.UnusableWeight;

/** Leaves weights unquantized: checks them, and converts or rescales them where asked. */
final class FloatKernel implements Kernel {
  private final FloatFormat target;

  FloatKernel(FloatFormat target) {
    this.target = target;
  }

  @Override
  public void encode(Rows rows, byte[] out, byte[] scales) {
    int count = rows.weights();
    float[] columnFactors = rows.rescaling().columns();
    if (!rows.format().allFinite(rows.data(), count)) {
      throw new UnusableWeight();
    }
    if (rows.format() == target && columnFactors == null) {
      System.arraycopy(rows.data(), 0, out, 0, count * target.bytes);
      return;
    }
    for (int i = 0; i < count; i++) {
      float weight = rows.format().get(rows.data(), i);
      target.put(
          out, i, columnFactors == null ? weight : weight * columnFactors[i % rows.columns()]);
    }
    if (!target.allFinite(out, count)) {
      throw new UnusableWeight();
    }
  }
}
