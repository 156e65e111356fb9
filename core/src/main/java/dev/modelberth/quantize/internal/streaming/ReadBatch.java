package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.layout.Part;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Ranges that follow one another in a source file and share one read, with the work to do on them.
 * Small tensors thus cost one request to the Hub between them, and not one each.
 */
final class ReadBatch {
  /** The lengths of a range and of its output, or the offsets at which they lie in the buffers. */
  record Extent(int source, int encoded, int scales) {
    static final Extent ZERO = new Extent(0, 0, 0);

    static Extent of(Part.Encoded part, int first, int rows) {
      int stored = Math.toIntExact(part.tensor().source().range(first, rows).length());
      return new Extent(stored, rows * part.rowBytes(), rows * part.rowScaleBytes());
    }

    Extent plus(Extent more) {
      return new Extent(source + more.source, encoded + more.encoded, scales + more.scales);
    }
  }

  final String file;
  final long offset;

  /** Run in order by a worker, once the buffers hold the source's bytes. */
  final List<Consumer<BatchBuffers>> encodings = new ArrayList<>();

  /** Run in order by the thread that writes. */
  final List<Consumer<BatchBuffers>> writes = new ArrayList<>();

  /** What it adds to the progress, in bytes. */
  long work;

  private Extent size = Extent.ZERO;

  ReadBatch(String file, long offset) {
    this.file = file;
    this.offset = offset;
  }

  Extent size() {
    return size;
  }

  /** Whether a range starts where this ends, and would leave it within {@code limit} bytes. */
  boolean canTake(String file, long offset, Extent range, int limit) {
    return file.equals(this.file)
        && offset == this.offset + size.source
        && range.source <= limit - size.source
        && range.encoded <= limit - size.encoded;
  }

  /** Grows by a range, and returns where that will lie in the buffers. */
  Extent take(Extent range) {
    Extent start = size;
    size = size.plus(range);
    return start;
  }
}
