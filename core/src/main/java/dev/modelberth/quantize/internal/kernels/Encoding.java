package dev.modelberth.quantize.internal.kernels;

/** A way to store the rows of a matrix. Equal encodings can share a kernel. */
public interface Encoding {
  /** The size of an encoded row. */
  int rowBytes(int columns);

  /** How many scales a row has in a tensor of their own, in the format of the source. */
  default int scalesPerRow(int columns) {
    return 0;
  }

  /** A new kernel for rows of this width. */
  Kernel kernel(int columns);
}
