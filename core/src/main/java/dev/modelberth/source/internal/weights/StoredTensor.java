package dev.modelberth.source.internal.weights;

import java.util.List;

/**
 * A tensor as a weight file lists it.
 *
 * @param shape outermost dimension first
 * @param offset of the first byte, from the start of the file
 * @param columnMajor whether it is a matrix whose columns, and not its rows, lie one after another
 */
public record StoredTensor(
    String name,
    DType dtype,
    List<Long> shape,
    String file,
    long offset,
    long length,
    boolean columnMajor) {
  public StoredTensor(
      String name, DType dtype, List<Long> shape, String file, long offset, long length) {
    this(name, dtype, shape, file, offset, length, false);
  }

  public long elements() {
    return length * 8 / dtype.bits();
  }

  /** The length of the last dimension. */
  public int columns() {
    return shape.isEmpty() ? 1 : Math.toIntExact(shape.get(shape.size() - 1));
  }

  /** The product of the other dimensions. */
  public int rows() {
    return Math.toIntExact(elements() / Math.max(1, columns()));
  }

  /**
   * The values of a tensor of a {@linkplain DType#isWeightType weight type}, or of 8-bit floats.
   */
  public TensorRows values() {
    int width = columnMajor ? rows() : columns();
    TensorRows stored =
        dtype.isWeightType()
            ? new StoredRows(FloatFormat.valueOf(dtype.name()), width, file, offset)
            : new ByteRows(dtype != DType.F8_E4M3, width, file, offset);
    return columnMajor ? new TransposedRows(stored, columns()) : stored;
  }
}
