package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.Minifloats;

/**
 * compressed-tensors' symmetric 4-bit and 8-bit integers, with a scale for each group of columns.
 *
 * @param signedScale whether a group's extreme weight goes exactly to the lowest level, which takes
 *     a negative scale half of the time. Otherwise the range is centred on 0, and BF16 weights get
 *     the very bytes that compressed-tensors gives them.
 */
public record PackedInt(int bits, int groupSize, boolean signedScale) implements Encoding {
  /** Splitting a float with this keeps the 8 significant bits of BF16 (Veltkamp's method). */
  private static final float BF16_SPLITTER = 0x1p16f + 1;

  @Override
  public int rowBytes(int columns) {
    return columns * bits / 8;
  }

  @Override
  public int scalesPerRow(int columns) {
    return columns / groupSize;
  }

  @Override
  public Kernel kernel(int columns) {
    return new PackedIntKernel(this, columns);
  }

  /** What is added to a level to store it, and the magnitude of the lowest. */
  int zero() {
    return 1 << (bits - 1);
  }

  /**
   * The scale of a group, before it is rounded.
   *
   * @param below the {@linkplain Minifloats#magnitudeBits magnitude} of its most negative weight
   * @param above that of its most positive one
   */
  float scale(int below, int above) {
    // The sign is a coin toss, so a branch on it would be mispredicted half of the time.
    int sign = (above - below - 1) & Integer.MIN_VALUE;
    float extreme = Float.intBitsToFloat(sign | Math.max(below, above));
    Kernel.requireAtMost(extreme, Float.MAX_VALUE);
    return signedScale ? extreme / -zero() : Math.abs(extreme) / (zero() - 0.5f);
  }

  /** The reference divides in the model's format, so the plain rule rounds the quotient too. */
  float splitter(FloatFormat format) {
    return !signedScale && format == FloatFormat.BF16 ? BF16_SPLITTER : 1;
  }
}
