package dev.modelberth.quantize.internal.kernels;

import org.jspecify.annotations.Nullable;

/**
 * What folding multiplies a tensor's columns and rows by; null stands for all ones.
 *
 * @param offset added to a norm's weight before it is multiplied, and taken off again after
 * @param importance what a squared error costs in each rescaled column; null without calibration
 */
@SuppressWarnings("ArrayRecordComponent") // Shared read-only, never compared.
public record Rescaling(
    float @Nullable [] columns,
    float @Nullable [] rows,
    float offset,
    float @Nullable [] importance) {
  static final Rescaling NONE = new Rescaling(null, null, 0, null);

  /** A weight of that column, rescaled. */
  float column(int column, float weight) {
    if (columns == null) {
      return weight;
    }
    return offset == 0 ? weight * columns[column] : (weight + offset) * columns[column] - offset;
  }

  float row(int row) {
    return rows == null ? 1 : rows[row];
  }
}
