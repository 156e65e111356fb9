package dev.modelberth.quantize;

import dev.modelberth.quantize.Kernel.UnusableWeight;
import dev.modelberth.quantize.Piece.Extent;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.families.Tensor;
import java.util.HashMap;
import java.util.Map;

/** One core's kernels, kept from tensor to tensor so that encoding allocates nothing. */
final class Encoder {
  private record Shape(Encoding encoding, FloatFormat format, int columns) {}

  private final Kernels factory;

  private final Map<Shape, Kernel> kernels = new HashMap<>();
  private byte[] head = {};

  /** Kernels work from the start of their arrays, so rows that lie further on pass through this. */
  private final Tray spare = new Tray();

  Encoder(Kernels factory) {
    this.factory = factory;
  }

  /**
   * Encodes {@code count} rows of the part's tensor, which lie {@code at} a place in the tray.
   *
   * @throws InvalidModelException naming a weight that can't be stored
   */
  void encode(Part.Encoded part, int first, int count, Rescaling rescaling, Tray tray, Extent at) {
    Extent size = part.extentOf(count);
    boolean inPlace = at.equals(Extent.ZERO);
    if (!inPlace) {
      spare.reserve(size);
      System.arraycopy(tray.source, at.source(), spare.source, 0, size.source());
    }
    Tray used = inPlace ? tray : spare;
    Tensor tensor = part.tensor();
    FloatFormat format = FloatFormat.of(tensor);
    encode(part, new Rows(used.source, format, first, count, tensor.columns(), rescaling), used);
    if (!inPlace) {
      System.arraycopy(spare.encoded, 0, tray.encoded, at.encoded(), size.encoded());
      System.arraycopy(spare.scales, 0, tray.scales, at.scales(), size.scales());
    }
  }

  private void encode(Part.Encoded part, Rows rows, Tray tray) {
    Kernel kernel =
        kernels.computeIfAbsent(
            new Shape(part.encoding(), rows.format(), rows.columns()),
            shape -> factory.create(shape.encoding, shape.format, shape.columns));
    try {
      kernel.encode(rows, tray.encoded, tray.scales);
    } catch (UnusableWeight e) {
      throw blameWorstWeight(part.tensor(), rows);
    }
    if (part.interleave() > 0) {
      // A bias is one row, with a value for each row of its matrix.
      int units = part.tensor().vector() ? rows.columns() : rows.count();
      interleave(tray.encoded, units, rows.count() * part.rowBytes() / units, part.interleave());
    }
  }

  /** In each head, unit 2j becomes what was unit j, and unit 2j + 1 what was half a head later. */
  private void interleave(byte[] data, int units, int unitBytes, int headSize) {
    head = Tray.atLeast(head, headSize * unitBytes);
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
                tensor.file(),
                worst,
                rows.first() + at / rows.columns(),
                at % rows.columns(),
                Float.isFinite(worst)
                    ? "That is too large for the recipe to store."
                    : "The training or merge that made it diverged, or the file is corrupt."));
  }
}
