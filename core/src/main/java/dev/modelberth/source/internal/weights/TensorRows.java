package dev.modelberth.source.internal.weights;

import dev.modelberth.source.ModelSnapshot;

/**
 * The rows of a tensor as floats, however they are stored. A vector is one row. Implementations are
 * thread-safe, and many wrap another.
 *
 * <p>The caller fetches the bytes, so that it can join neighbouring ranges into one request and
 * hash them as they pass. A row's values never depend on which rows are decoded with it.
 */
public interface TensorRows {
  /** What the values are rounded to before they are quantized. */
  FloatFormat format();

  int columns();

  /** The bytes that these rows are made from. */
  FileRange range(int first, int count);

  /** Fills the first {@code count} arrays, each a row long. {@code stored} covers their range. */
  void decode(FileRange.Fetched stored, int first, int count, float[][] rows);

  /** Fetches and decodes, for a tensor that is small or needed once. */
  default float[][] read(ModelSnapshot snapshot, int first, int count) {
    float[][] rows = new float[count][columns()];
    decode(range(first, count).fetch(snapshot, new byte[0]), first, count, rows);
    return rows;
  }
}
