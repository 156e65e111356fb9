package dev.modelberth.source.internal.families;

import dev.modelberth.source.internal.weights.EditedRows;
import dev.modelberth.source.internal.weights.FileRange;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.TensorRows;

/**
 * A weight whose place in the model is known, and whose shape agrees with the config.
 *
 * @param name the name to write it under: one expert at a time, with no wrapper's prefix
 * @param bias whether it is the bias of its role, and not the weight
 * @param layer from 0, or {@link #NONE} outside the layers
 * @param expert from 0, or {@link #NONE} unless it belongs to a routed expert
 * @param rows outputs of a matrix; 1 for a vector
 */
public record Tensor(
    String name,
    Role role,
    boolean bias,
    int layer,
    int expert,
    boolean vector,
    int rows,
    TensorRows source) {

  public static final int NONE = -1;

  /** Outermost dimension first, as in safetensors. */
  public long[] shape() {
    return vector ? new long[] {columns()} : new long[] {rows, columns()};
  }

  /** The inputs of a matrix; the length of a vector. */
  public int columns() {
    return source.columns();
  }

  public FloatFormat format() {
    return source.format();
  }

  /** The size of a row in {@link #format}. */
  public int rowBytes() {
    return columns() * format().bytes;
  }

  /** The bytes that the whole tensor is made from. */
  public FileRange range() {
    return source.range(0, rows);
  }

  /** Whether this is a matrix that recipes quantize. */
  public boolean isProjection() {
    return role.isProjection() && !bias;
  }

  /** The name without its last part, such as {@code model.layers.0.mlp.up_proj}. */
  public String module() {
    return name.substring(0, name.lastIndexOf('.'));
  }

  /** The same tensor with other values. */
  public Tensor with(TensorRows values) {
    return new Tensor(name, role, bias, layer, expert, vector, rows, values);
  }

  public Tensor edited(EditedRows.Edit edit) {
    return with(EditedRows.of(source, edit));
  }
}
