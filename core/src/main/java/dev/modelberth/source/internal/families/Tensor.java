package dev.modelberth.source.internal.families;

import dev.modelberth.source.internal.weights.DType;

/**
 * A weight whose place in the model is known, and whose shape agrees with the config. Its rows lie
 * one after another in a file.
 *
 * @param name the name to write it under: one expert at a time, with no wrapper's prefix
 * @param bias whether it is the bias of its role, and not the weight
 * @param layer from 0, or {@link #NONE} outside the layers
 * @param expert from 0, or {@link #NONE} unless it belongs to a routed expert
 * @param rows outputs of a matrix; 1 for a vector
 * @param columns inputs of a matrix; the length of a vector
 * @param offset of the first byte, from the start of the file
 */
public record Tensor(
    String name,
    Role role,
    boolean bias,
    int layer,
    int expert,
    boolean vector,
    int rows,
    int columns,
    DType dtype,
    String file,
    long offset) {

  public static final int NONE = -1;

  /** Outermost dimension first, as in safetensors. */
  public long[] shape() {
    return vector ? new long[] {columns} : new long[] {rows, columns};
  }

  public long elements() {
    return (long) rows * columns;
  }

  public int rowBytes() {
    return columns * dtype.bytes();
  }

  /** The size in bytes. */
  public long length() {
    return elements() * dtype.bytes();
  }

  /** Whether this is a matrix that recipes quantize. */
  public boolean isProjection() {
    return role.isProjection() && !bias;
  }

  /** The name without its last part, such as {@code model.layers.0.mlp.up_proj}. */
  public String module() {
    return name.substring(0, name.lastIndexOf('.'));
  }
}
