package dev.modelberth.quantize;

import dev.modelberth.quantize.Kernel.UnusableWeight;

/**
 * compressed-tensors' symmetric 4-bit and 8-bit integers, with a scale for each group of columns.
 *
 * @param signedScale whether a group's extreme weight goes exactly to the lowest level, which takes
 *     a negative scale half of the time. Otherwise the range is centred on 0, and BF16 weights get
 *     the very bytes that compressed-tensors gives them.
 */
record PackedInt(int bits, int groupSize, boolean signedScale) implements Encoding {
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

  /** The scale, before rounding, of a group whose weights and 0 span this range. */
  float scale(float min, float max) {
    float largest = UnusableWeight.requireAtMost(Math.max(-min, max), Float.MAX_VALUE);
    return signedScale ? Math.copySign(largest, 0 - min - max) / zero() : largest / (zero() - 0.5f);
  }

  /** The reference divides in the model's format, so the plain rule rounds the quotient too. */
  float splitter(FloatFormat format) {
    return !signedScale && format == FloatFormat.BF16 ? BF16_SPLITTER : 1;
  }
}
