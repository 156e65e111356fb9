package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.kernels.Rescaling;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.quantize.internal.scaling.Folding;
import dev.modelberth.quantize.internal.streaming.ReadBatch.Extent;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.weights.FileRange;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Cuts parts into batches of a few megabytes. Workers fetch and encode those, while the one thread
 * that adds the parts hands the batches before them to a {@link Sink}, in order.
 */
final class Batcher {
  interface Sink {
    /** Bytes of the source, before what is made of them is written. */
    void read(String file, long offset, byte[] bytes, int length);

    void write(ByteBuffer bytes);

    /** So many more bytes of the source are done. */
    void done(long work);
  }

  private final ModelSnapshot snapshot;
  private final Folding folding;
  private final Encoders encoders;
  private final OrderedExecutor executor;
  private final int batchBytes;

  /** A tensor's scales, which wait here until its rows are written. */
  private ByteBuffer scales = ByteBuffer.allocate(0);

  /** The newest batch, until a range comes that it can't take. */
  private @Nullable ReadBatch growing;

  Batcher(
      ModelSnapshot snapshot,
      Folding folding,
      Encoders encoders,
      OrderedExecutor executor,
      int batchBytes) {
    this.snapshot = snapshot;
    this.folding = folding;
    this.encoders = encoders;
    this.executor = executor;
    this.batchBytes = batchBytes;
  }

  /** Adds a part that is read from the source. The sink stays the same until {@link #finish}. */
  void add(Part part, Sink sink) {
    if (part instanceof Part.Encoded encoded) {
      encode(encoded, sink);
    } else {
      copy((Part.Copy) part, sink);
    }
  }

  /** Runs an action after everything that has been added so far is written. */
  void then(Runnable action) {
    if (growing == null) {
      action.run(); // The file has only begun.
    } else {
      growing.writes.add(buffers -> action.run());
    }
  }

  /** Returns when all that was added is written. */
  void finish(Sink sink) {
    dispatch(sink);
    executor.finishAll();
  }

  private void copy(Part.Copy part, Sink sink) {
    for (long offset = 0; offset < part.size(); offset += batchBytes) {
      Extent size = new Extent((int) Math.min(batchBytes, part.size() - offset), 0, 0);
      ReadBatch batch = batchFor(part.file().name(), offset, size, sink);
      Extent at = batch.take(size);
      batch.work += size.source();
      batch.writes.add(
          buffers -> sink.write(ByteBuffer.wrap(buffers.source, at.source(), size.source())));
    }
  }

  private void encode(Part.Encoded part, Sink sink) {
    Tensor tensor = part.tensor();
    int together = Math.max(1, part.interleave());
    int fitting = batchBytes / Math.max(tensor.rowBytes(), part.rowBytes());
    int step = Math.max(1, fitting / together) * together;
    then(() -> startScales(Math.multiplyExact(tensor.rows(), part.rowScaleBytes())));
    for (int row = 0; row < tensor.rows(); row += step) {
      int first = row;
      int count = Math.min(step, tensor.rows() - first);
      Extent size = Extent.of(part, first, count);
      FileRange range = tensor.source().range(first, count);
      ReadBatch batch = batchFor(range.file(), range.offset(), size, sink);
      Extent at = batch.take(size);
      // Rows may share their bytes, so progress counts each one's part of the whole tensor's.
      long whole = part.sourceBytes();
      batch.work += whole * (first + count) / tensor.rows() - whole * first / tensor.rows();
      batch.encodings.add(buffers -> encodeRows(part, first, count, buffers, at));
      batch.writes.add(
          buffers -> {
            sink.write(ByteBuffer.wrap(buffers.encoded, at.encoded(), size.encoded()));
            scales.put(buffers.scales, at.scales(), size.scales());
          });
    }
    then(() -> sink.write(scales.flip()));
  }

  private void startScales(int size) {
    scales = scales.capacity() < size ? ByteBuffer.allocate(size) : scales.clear();
  }

  private ReadBatch batchFor(String file, long offset, Extent size, Sink sink) {
    if (growing == null || !growing.canTake(file, offset, size, batchBytes)) {
      dispatch(sink);
      growing = new ReadBatch(file, offset);
    }
    return growing;
  }

  private void dispatch(Sink sink) {
    ReadBatch batch = growing;
    if (batch == null) {
      return;
    }
    growing = null;
    int length = batch.size().source();
    long work = batch.work;
    executor.add(
        buffers -> {
          buffers.source =
              new FileRange(batch.file, batch.offset, length)
                  .fetch(snapshot, buffers.source)
                  .bytes();
          buffers.reserve(batch.size());
          batch.encodings.forEach(encoding -> encoding.accept(buffers));
          return buffers;
        },
        buffers -> {
          sink.read(batch.file, batch.offset, buffers.source, length);
          batch.writes.forEach(write -> write.accept(buffers));

          sink.done(work);
        });
  }

  private void encodeRows(
      Part.Encoded part, int first, int count, BatchBuffers buffers, Extent at) {
    Rescaling rescaling = folding.of(part.tensor());
    encoders.lend(encoder -> encoder.encode(part, first, count, rescaling, buffers, at));
  }
}
