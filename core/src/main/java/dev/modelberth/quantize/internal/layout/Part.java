package dev.modelberth.quantize.internal.layout;

import dev.modelberth.quantize.internal.kernels.Encoding;
import dev.modelberth.source.ModelFile;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.weights.FileRange;
import java.nio.ByteBuffer;
import java.util.Optional;

/** A stretch of an output file, whose size is known before any weight is read. */
public sealed interface Part {
  long size();

  /** How many bytes it takes from the source's files, which is the measure of work. */
  long sourceBytes();

  /** The bytes that it is made from, unless the plan already knows it. */
  default Optional<FileRange> source() {
    if (this instanceof Copy copy) {
      return Optional.of(new FileRange(copy.file().name(), 0, copy.size()));
    }
    return this instanceof Encoded encoded
        ? Optional.of(encoded.tensor().range())
        : Optional.empty();
  }

  static Part of(byte[] bytes) {
    return new Literal(ByteBuffer.wrap(bytes));
  }

  /** Bytes that the plan already knows: a header, padding, a config. */
  record Literal(ByteBuffer bytes) implements Part {
    @Override
    public long size() {
      return bytes.remaining();
    }

    @Override
    public long sourceBytes() {
      return 0;
    }
  }

  /** A whole file of the source. */
  record Copy(ModelFile file) implements Part {
    @Override
    public long size() {
      return file.size();
    }

    @Override
    public long sourceBytes() {
      return file.size();
    }
  }

  /**
   * A tensor's encoded rows, and after them its scales, where the encoding keeps those apart.
   *
   * @param interleave if not 0, the size of a head whose two halves llama.cpp wants interleaved
   */
  record Encoded(Tensor tensor, Encoding encoding, int interleave) implements Part {
    public int rowBytes() {
      return encoding.rowBytes(tensor.columns());
    }

    public int rowScaleBytes() {
      return encoding.scalesPerRow(tensor.columns()) * tensor.format().bytes;
    }

    @Override
    public long size() {
      return (long) tensor.rows() * (rowBytes() + rowScaleBytes());
    }

    @Override
    public long sourceBytes() {
      return tensor.range().length();
    }
  }
}
