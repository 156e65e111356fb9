package dev.modelberth.source.internal.weights;

/** Another tensor's rows from {@code start} on. */
public record SlicedRows(TensorRows inner, int start) implements TensorRows {
  @Override
  public FloatFormat format() {
    return inner.format();
  }

  @Override
  public int columns() {
    return inner.columns();
  }

  @Override
  public FileRange range(int first, int count) {
    return inner.range(start + first, count);
  }

  @Override
  public void decode(FileRange.Fetched stored, int first, int count, float[][] rows) {
    inner.decode(stored, start + first, count, rows);
  }
}
