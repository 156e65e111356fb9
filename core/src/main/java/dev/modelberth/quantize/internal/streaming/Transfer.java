package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.kernels.Kernels;
import dev.modelberth.quantize.internal.kernels.Rescaling;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.quantize.internal.scaling.Folding;
import dev.modelberth.quantize.internal.streaming.ReadBatch.Extent;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.checkpoint.FoldingGroup;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.FileRange;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.ArtifactWriter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Streams a plan's files from the source to the store. Workers fetch and encode batches of a few
 * megabytes, while the calling thread hashes and writes the batches before them.
 */
public final class Transfer {
  /** Stays in the CPU's cache from the read to the write. */
  private static final int LOCAL_BATCH_BYTES = 1 << 20;

  /** Worth a request. */
  private static final int REMOTE_BATCH_BYTES = 4 << 20;

  private static final int REMOTE_CONNECTIONS = 8;

  /** The most source bytes in flight, whatever the number of threads. */
  private static final int WINDOW_BYTES = 64 << 20;

  private final ModelSnapshot snapshot;
  private final Folding folding;
  private final ArtifactUpload upload;
  private final List<OutputFile> files;
  private final SourceHashes hashes;
  private final LongConsumer progress;
  private final int batchBytes;
  private final OrderedExecutor executor;

  /** One for each thread that may compute. Further threads only wait for the network. */
  private final BlockingDeque<Encoder> encoders = new LinkedBlockingDeque<>();

  /** A tensor's scales, which wait here until its rows are written. */
  private ByteBuffer scales = ByteBuffer.allocate(0);

  /** The newest batch, until a range comes that it can't take. */
  private @Nullable ReadBatch growing;

  private long done;

  /**
   * Prepares to write those of {@code share} that the upload doesn't have yet.
   *
   * @param progress hears how many of the share's source bytes are done
   */
  public Transfer(
      ModelSnapshot snapshot,
      List<FoldingGroup> groups,
      List<OutputFile> share,
      ArtifactUpload upload,
      int threads,
      LongConsumer progress) {
    this.upload = upload;
    this.progress = progress;
    this.snapshot = snapshot;

    files = share.stream().filter(file -> upload.finished(file.name()).isEmpty()).toList();
    hashes = new SourceHashes(snapshot, files);
    long total = share.stream().mapToLong(OutputFile::sourceBytes).sum();
    done = total - files.stream().mapToLong(OutputFile::sourceBytes).sum();

    boolean local = snapshot.localPath(ModelFiles.CONFIG).isPresent();
    folding = new Folding(snapshot, groups, local ? 1 : REMOTE_CONNECTIONS);
    batchBytes = local ? LOCAL_BATCH_BYTES : REMOTE_BATCH_BYTES;
    int mostBatches = WINDOW_BYTES / batchBytes;
    int workers = Math.min(mostBatches, local ? threads : Math.max(threads, REMOTE_CONNECTIONS));
    executor = new OrderedExecutor(workers, Math.min(mostBatches, 2 * workers + 8));
    Kernels kernels = Kernels.fastestFor(total - done);
    while (encoders.size() < Math.min(threads, workers)) {
      encoders.add(new Encoder(kernels));
    }
  }

  /** Finished files stay after an interruption or an outage, but not after bad weights. */
  public void run() {
    try (executor) {
      progress.accept(done);
      files.forEach(this::write);
    } catch (RuntimeException failure) {
      if (failure instanceof InvalidModelException || hashes.foundMismatch()) {
        discardAfter(failure);
      }
      throw failure;
    }
  }

  private void discardAfter(RuntimeException failure) {
    try {
      upload.discard();
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
    }
  }

  private void write(OutputFile file) {
    try (ArtifactWriter writer = upload.create(file.name(), file.size())) {
      for (Part part : file.parts()) {
        if (part instanceof Part.Encoded encoded) {
          encode(encoded, writer);
        } else if (part instanceof Part.Copy copy) {
          copy(copy, writer);
        } else if (part instanceof Part.Literal literal) {
          then(() -> writer.write(literal.bytes().duplicate()));
        }
      }
      dispatch();
      executor.finishAll();
      hashes.verifyAfter(file);
      writer.finish();
    }
  }

  private void copy(Part.Copy part, ArtifactWriter writer) {
    for (long offset = 0; offset < part.size(); offset += batchBytes) {
      Extent size = new Extent((int) Math.min(batchBytes, part.size() - offset), 0, 0);
      ReadBatch batch = batchFor(part.file().name(), offset, size);
      Extent at = batch.take(size);
      batch.work += size.source();
      batch.writes.add(buffers -> writer.write(buffers.source, at.source(), size.source()));
    }
  }

  private void encode(Part.Encoded part, ArtifactWriter writer) {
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
      ReadBatch batch = batchFor(range.file(), range.offset(), size);
      Extent at = batch.take(size);
      // Rows may share their bytes, so progress counts each one's part of the whole tensor's.
      long whole = part.sourceBytes();
      batch.work += whole * (first + count) / tensor.rows() - whole * first / tensor.rows();
      batch.encodings.add(buffers -> encodeRows(part, first, count, buffers, at));
      batch.writes.add(
          buffers -> {
            writer.write(buffers.encoded, at.encoded(), size.encoded());
            scales.put(buffers.scales, at.scales(), size.scales());
          });
    }
    then(() -> writer.write(scales.flip()));
  }

  private void startScales(int size) {
    scales = scales.capacity() < size ? ByteBuffer.allocate(size) : scales.clear();
  }

  /** Runs an action after everything that has been asked for so far is written. */
  private void then(Runnable action) {
    if (growing == null) {
      action.run(); // The file has only begun.
    } else {
      growing.writes.add(buffers -> action.run());
    }
  }

  private ReadBatch batchFor(String file, long offset, Extent size) {
    if (growing == null || !growing.canTake(file, offset, size, batchBytes)) {
      dispatch();
      growing = new ReadBatch(file, offset);
    }
    return growing;
  }

  private void dispatch() {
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
          hashes.update(batch.file, batch.offset, buffers.source, length);
          batch.writes.forEach(write -> write.accept(buffers));
          done += work;
          progress.accept(done);
        });
  }

  private void encodeRows(
      Part.Encoded part, int first, int count, BatchBuffers buffers, Extent at) {
    Rescaling rescaling = folding.of(part.tensor());
    try {
      Encoder encoder = encoders.takeFirst();
      try {
        encoder.encode(part, first, count, rescaling, buffers, at);
      } finally {
        encoders.addFirst(encoder);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }
}
