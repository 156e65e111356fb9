package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.source.internal.weights.FloatFormat;

/**
 * Consecutive rows of a matrix, in row-major order from the start of {@code data}.
 *
 * @param first the number of the first of them in the whole matrix
 */
@SuppressWarnings("ArrayRecordComponent") // A view of a reused buffer, never compared.
public record Rows(
    byte[] data, FloatFormat format, int first, int count, int columns, Rescaling rescaling) {
  public int weights() {
    return count * columns;
  }
}
