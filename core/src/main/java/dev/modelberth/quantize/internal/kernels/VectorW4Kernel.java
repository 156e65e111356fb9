package dev.modelberth.quantize.internal.kernels;

import static dev.modelberth.quantize.internal.kernels.VectorKernels.BYTES;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.ROUNDER_BITS;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.even;
import static dev.modelberth.quantize.internal.kernels.VectorKernels.odd;
import static jdk.incubator.vector.FloatVector.SPECIES_256;

import dev.modelberth.source.internal.weights.FloatFormat;
import java.util.Arrays;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;

/** {@link PackedIntKernel}'s four bits on the Vector API. */
final class VectorW4Kernel implements Kernel {
  private static final int LANES = 8;
  private static final int ZERO = 8;

  private final PackedInt rule;
  private final float splitter;

  /** A group has 2 to this power of vectors. */
  private final int groupShift;

  private final float[] evenFactors;
  private final float[] oddFactors;
  private final float[] evens;
  private final float[] odds;
  private final float[] factors;

  VectorW4Kernel(PackedInt rule, int columns) {
    this.rule = rule;
    splitter = rule.splitter(FloatFormat.BF16);
    groupShift = Integer.numberOfTrailingZeros(rule.groupSize() / (2 * LANES));
    evenFactors = new float[columns / 2];
    oddFactors = new float[columns / 2];
    evens = new float[columns / 2];
    odds = new float[columns / 2];
    factors = new float[columns / rule.groupSize()];
  }

  @Override
  public void encode(Rows rows, byte[] out, byte[] scales) {
    splitFactors(rows.rescaling());
    for (int row = 0; row < rows.count(); row++) {
      rescale(rows.data(), row * rows.columns() * 2);
      float rowFactor = rows.rescaling().row(rows.first() + row);
      for (int group = 0; group < factors.length; group++) {
        float scale = FloatFormat.BF16.storedScale(scale(group) * rowFactor);
        FloatFormat.BF16.put(scales, row * factors.length + group, scale);
        factors[group] = rowFactor / scale;
      }
      writeLevels(out, row * evens.length);
    }
  }

  private void splitFactors(Rescaling rescaling) {
    float[] perColumn = rescaling.columns();
    if (perColumn == null) {
      Arrays.fill(evenFactors, 1);
      Arrays.fill(oddFactors, 1);
      return;
    }
    for (int pair = 0; pair < evenFactors.length; pair++) {
      evenFactors[pair] = perColumn[2 * pair];
      oddFactors[pair] = perColumn[2 * pair + 1];
    }
  }

  private void rescale(byte[] data, int from) {
    for (int i = 0; i < evens.length; i += LANES) {
      IntVector pairs = VectorKernels.pairs(data, from + i * (BYTES / LANES));
      even(pairs).mul(FloatVector.fromArray(SPECIES_256, evenFactors, i)).intoArray(evens, i);
      odd(pairs).mul(FloatVector.fromArray(SPECIES_256, oddFactors, i)).intoArray(odds, i);
    }
  }

  /** As signed integers, positive weights keep their order and lie above all negative ones. */
  private float scale(int group) {
    IntVector above = IntVector.zero(IntVector.SPECIES_256);
    IntVector below = above;
    for (int vector = group << groupShift; vector < (group + 1) << groupShift; vector++) {
      IntVector a = FloatVector.fromArray(SPECIES_256, evens, vector * LANES).reinterpretAsInts();
      IntVector b = FloatVector.fromArray(SPECIES_256, odds, vector * LANES).reinterpretAsInts();
      above = above.max(a.max(b));
      below = below.max(a.add(Integer.MIN_VALUE).max(b.add(Integer.MIN_VALUE)));
    }
    return rule.scale(
        below.reduceLanes(VectorOperators.MAX), above.reduceLanes(VectorOperators.MAX));
  }

  private void writeLevels(byte[] out, int to) {
    for (int i = 0; i < evens.length; i += LANES) {
      float factor = factors[(i / LANES) >> groupShift];
      IntVector low = round(FloatVector.fromArray(SPECIES_256, evens, i).mul(factor));
      IntVector high = round(FloatVector.fromArray(SPECIES_256, odds, i).mul(factor));
      low.or(high.lanewise(VectorOperators.LSHL, 4))
          .convertShape(VectorOperators.I2B, ByteVector.SPECIES_64, 0)
          .reinterpretAsBytes()
          .intoArray(out, to + i);
    }
  }

  private IntVector round(FloatVector quotients) {
    FloatVector spread = quotients.mul(splitter);
    FloatVector nearest = spread.sub(spread.sub(quotients)).add(Lanes.ROUNDER + ZERO);
    return nearest.reinterpretAsInts().max(ROUNDER_BITS).min(ROUNDER_BITS + 15);
  }
}
