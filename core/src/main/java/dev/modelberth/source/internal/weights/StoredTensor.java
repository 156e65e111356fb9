package dev.modelberth.source.internal.weights;

import java.util.List;

/**
 * An entry of a safetensors header.
 *
 * @param shape outermost dimension first
 * @param offset of the first byte, from the start of the file
 */
public record StoredTensor(
    String name, DType dtype, List<Long> shape, String file, long offset, long length) {

  public long elements() {
    return length * 8 / dtype.bits();
  }
}
