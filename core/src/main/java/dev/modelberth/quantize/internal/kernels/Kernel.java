package dev.modelberth.quantize.internal.kernels;

/**
 * Encodes rows of weights. A kernel keeps scratch space, so it belongs to one thread. The bytes of
 * a row depend on that row alone, never on how rows were batched.
 */
public interface Kernel {
  /**
   * Writes the encoded rows from the start of {@code out}.
   *
   * @param scales receives the rows' scales, in formats that keep them in a tensor of their own
   * @throws UnusableWeight if a weight is NaN, infinite or too large for the format
   */
  void encode(Rows rows, byte[] out, byte[] scales);

  /** Returns the value if its magnitude is within the limit, which NaN's never is. */
  static float requireAtMost(float value, float largest) {
    if (Math.abs(value) <= largest) {
      return value;
    }
    throw new UnusableWeight();
  }

  /** Thrown by a kernel, which doesn't know the tensor's name, to a caller that does. */
  final class UnusableWeight extends RuntimeException {}
}
