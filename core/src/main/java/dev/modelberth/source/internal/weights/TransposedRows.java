package dev.modelberth.source.internal.weights;

/**
 * The columns of a small tensor. Every one of them takes all its bytes.
 *
 * @param columns how many rows the inner tensor has
 */
public record TransposedRows(TensorRows inner, int columns) implements TensorRows {
  @Override
  public FloatFormat format() {
    return inner.format();
  }

  @Override
  public FileRange range(int first, int count) {
    return inner.range(0, columns);
  }

  @Override
  public void decode(FileRange.Fetched stored, int first, int count, float[][] rows) {
    float[][] column = {new float[inner.columns()]};
    for (int j = 0; j < columns; j++) {
      inner.decode(stored, j, 1, column);
      for (int r = 0; r < count; r++) {
        rows[r][j] = column[0][first + r];
      }
    }
  }
}
