package dev.modelberth.quantize.internal.kernels;

import dev.modelberth.quantize.internal.scaling.Folding;
import org.jspecify.annotations.Nullable;

/** What {@link Folding} multiplies a tensor's columns and rows by; null stands for all ones. */
@SuppressWarnings("ArrayRecordComponent") // Shared read-only, never compared.
public record Rescaling(float @Nullable [] columns, float @Nullable [] rows) {
  static final Rescaling NONE = new Rescaling(null, null);

  float row(int row) {
    return rows == null ? 1 : rows[row];
  }
}
