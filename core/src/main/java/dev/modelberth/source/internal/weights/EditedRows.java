package dev.modelberth.source.internal.weights;

/** Another tensor's rows, changed after they are decoded. */
public record EditedRows(TensorRows inner, FloatFormat format, Edit edit) implements TensorRows {
  /**
   * Changes the first {@code count} rows in place. They start at row {@code first} of the tensor.
   */
  public interface Edit {
    void apply(int first, int count, float[][] rows);
  }

  public static TensorRows of(TensorRows inner, Edit edit) {
    return new EditedRows(inner, inner.format(), edit);
  }

  /** The same values, to be rounded to another format. */
  public static TensorRows in(FloatFormat format, TensorRows inner) {
    return format == inner.format()
        ? inner
        : new EditedRows(inner, format, (first, count, rows) -> {});
  }

  @Override
  public int columns() {
    return inner.columns();
  }

  @Override
  public FileRange range(int first, int count) {
    return inner.range(first, count);
  }

  @Override
  public void decode(FileRange.Fetched stored, int first, int count, float[][] rows) {
    inner.decode(stored, first, count, rows);
    edit.apply(first, count, rows);
  }
}
