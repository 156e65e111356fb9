package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.quantize.internal.kernels.Kernel.UnusableWeight;
import dev.modelberth.source.internal.weights.FloatFormat;

/** Leaves weights unquantized: checks them, and converts or rescales them where asked. */
public record Unquantized(FloatFormat target) implements Encoding, Kernel {
  @Override
  public int rowBytes(int columns) {
    return columns * target.bytes;
  }

  @Override
  public Kernel kernel(int columns) {
    return this;
  }

  @Override
  public void encode(Rows rows, byte[] out, byte[] scales) {
    int count = rows.weights();
    float[] columnFactors = rows.rescaling().columns();
    if (!rows.format().allFinite(rows.data(), count)) {
      throw new UnusableWeight();
    }
    if (rows.format() == target && columnFactors == null && rows.rescaling().rows() == null) {
      System.arraycopy(rows.data(), 0, out, 0, count * target.bytes);
      return;
    }
    for (int i = 0; i < count; i++) {
      float weight = rows.format().get(rows.data(), i);
      float rowFactor = rows.rescaling().row(rows.first() + i / rows.columns());
      target.put(out, i, rows.rescaling().column(i % rows.columns(), weight) * rowFactor);
    }
    if (!target.allFinite(out, count)) {
      throw new UnusableWeight();
    }
  }
}
