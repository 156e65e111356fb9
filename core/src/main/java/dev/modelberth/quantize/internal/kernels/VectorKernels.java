package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.source.internal.weights.FloatFormat;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorOperators;

/**
 * Kernels on the Vector API, for BF16 weights and the formats that spend their time moving data.
 * They need no transposition: a vector holds eight pairs of neighbours, and is split into the even
 * and the odd weights. Their arithmetic is that of the portable kernels, step for step.
 */
final class VectorKernels implements Kernels {
  /** The bytes of a vector, which holds 16 weights. */
  static final int BYTES = 32;

  /** What {@link Lanes#ROUNDER} reads as; a level that was added to it is added to these bits. */
  static final int ROUNDER_BITS = Float.floatToRawIntBits(Lanes.ROUNDER);

  private VectorKernels() {}

  static Kernels ifSupported() {
    return IntVector.SPECIES_PREFERRED.vectorByteSize() >= BYTES ? new VectorKernels() : PORTABLE;
  }

  @Override
  public Kernel create(Encoding encoding, FloatFormat source, int columns) {
    if (source == FloatFormat.BF16) {
      if (encoding == GgmlType.Q8_0) {
        return new VectorQ8Kernel(columns);
      } else if (encoding == GgmlType.Q4_0) {
        return new VectorQ4Kernel(columns);
      } else if (encoding instanceof PackedInt rule && rule.bits() == 4) {
        return new VectorW4Kernel(rule, columns);
      }
    }
    return encoding.kernel(columns);
  }

  static ShortVector weights(byte[] data, int at) {
    return ByteVector.fromArray(ByteVector.SPECIES_256, data, at).reinterpretAsShorts();
  }

  static IntVector pairs(byte[] data, int at) {
    return ByteVector.fromArray(ByteVector.SPECIES_256, data, at).reinterpretAsInts();
  }

  static FloatVector even(IntVector pairs) {
    return pairs.lanewise(VectorOperators.LSHL, 16).reinterpretAsFloats();
  }

  static FloatVector odd(IntVector pairs) {
    return pairs.and(0xFFFF_0000).reinterpretAsFloats();
  }

  /** Stores the low byte of each even lane, then of its odd neighbour. */
  static void interleave(IntVector even, IntVector odd, byte[] out, int at) {
    even.and(0xFF)
        .or(odd.lanewise(VectorOperators.LSHL, 8))
        .convertShape(VectorOperators.I2S, ShortVector.SPECIES_128, 0)
        .reinterpretAsBytes()
        .intoArray(out, at);
  }
}
