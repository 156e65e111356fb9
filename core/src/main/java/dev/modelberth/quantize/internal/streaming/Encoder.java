package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.kernels.Encoding;
import dev.modelberth.quantize.internal.kernels.Kernel;
import dev.modelberth.quantize.internal.kernels.Kernel.UnusableWeight;
import dev.modelberth.quantize.internal.kernels.Rescaling;
import dev.modelberth.quantize.internal.kernels.Rows;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.quantize.internal.streaming.ReadBatch.Extent;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.weights.FileRange;
import dev.modelberth.source.internal.weights.RowDecoder;
import java.util.HashMap;
import java.util.Map;

/** One core's kernels, kept from tensor to tensor so that encoding allocates nothing. */
final class Encoder {
  private record Shape(Encoding encoding, int columns) {}

  private final Map<Shape, Kernel> kernels = new HashMap<>();
  private byte[] head = {};

  private final RowDecoder decoder = new RowDecoder();

  /**
   * Kernels write from the start of their arrays, so rows that lie further on pass through this.
   */
  private final BatchBuffers spare = new BatchBuffers();

  /**
   * Encodes {@code count} rows of the part's tensor, for their place {@code at} in the buffers.
   *
   * @throws InvalidModelException naming a weight that can't be stored
   */
  void encode(
      Part.Encoded part,
      int first,
      int count,
      Rescaling rescaling,
      BatchBuffers buffers,
      Extent at) {
    Extent size = Extent.of(part, first, count);
    boolean inPlace = at.equals(Extent.ZERO);
    if (!inPlace) {
      spare.reserve(size);
    }
    Tensor tensor = part.tensor();
    long start = tensor.source().range(first, count).offset() - at.source();
    byte[] data =
        decoder.decode(tensor.source(), new FileRange.Fetched(buffers.source, start), first, count);
    encode(
        part,
        new Rows(data, tensor.format(), first, count, tensor.columns(), rescaling),
        inPlace ? buffers : spare);
    if (!inPlace) {
      System.arraycopy(spare.encoded, 0, buffers.encoded, at.encoded(), size.encoded());
      System.arraycopy(spare.scales, 0, buffers.scales, at.scales(), size.scales());
    }
  }

  private void encode(Part.Encoded part, Rows rows, BatchBuffers buffers) {
    Kernel kernel =
        kernels.computeIfAbsent(
            new Shape(part.encoding(), rows.columns()),
            shape -> shape.encoding.kernel(shape.columns));
    try {
      kernel.encode(rows, buffers.encoded, buffers.scales);
    } catch (UnusableWeight e) {
      throw blameWorstWeight(part.tensor(), rows);
    }
    if (part.interleave() > 0) {
      // A bias is one row, with a value for each row of its matrix.
      int units = part.tensor().vector() ? rows.columns() : rows.count();
      interleave(buffers.encoded, units, rows.count() * part.rowBytes() / units, part.interleave());
    }
  }

  /** In each head, unit 2j becomes what was unit j, and unit 2j + 1 what was half a head later. */
  private void interleave(byte[] data, int units, int unitBytes, int headSize) {
    head = BatchBuffers.atLeast(head, headSize * unitBytes);
    for (int first = 0; first < units; first += headSize) {
      System.arraycopy(data, first * unitBytes, head, 0, headSize * unitBytes);
      for (int to = 0; to < headSize; to++) {
        int from = to / 2 + to % 2 * (headSize / 2);
        System.arraycopy(head, from * unitBytes, data, (first + to) * unitBytes, unitBytes);
      }
    }
  }

  private static InvalidModelException blameWorstWeight(Tensor tensor, Rows rows) {
    int at = 0;
    float worst = 0;
    for (int i = 0; i < rows.weights() && Float.isFinite(worst); i++) {
      float weight = rows.format().get(rows.data(), i);
      if (!(Math.abs(weight) <= Math.abs(worst))) {
        worst = weight;
        at = i;
      }
    }
    return new InvalidModelException(
        "%s in %s holds %s at row %d, column %d. %s"
            .formatted(
                tensor.name(),
                tensor.range().file(),
                worst,
                rows.first() + at / rows.columns(),
                at % rows.columns(),
                Float.isFinite(worst)
                    ? "That is too large for the recipe to store."
                    : "The training or merge that made it diverged, or the file is corrupt."));
  }
}
