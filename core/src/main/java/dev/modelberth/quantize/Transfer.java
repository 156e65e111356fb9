package dev.modelberth.quantize;

import dev.modelberth.quantize.Piece.Extent;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.ArtifactWriter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.LinkedBlockingDeque;
import org.jspecify.annotations.Nullable;

/**
 * Streams a plan's files from the source to the store. Workers fetch and encode pieces of a few
 * megabytes, while the calling thread hashes and writes the pieces before them.
 */
final class Transfer {
  /** Stays in the CPU's cache from the read to the write. */
  private static final int LOCAL_PIECE_BYTES = 1 << 20;

  /** Worth a request. */
  private static final int REMOTE_PIECE_BYTES = 4 << 20;

  private static final int REMOTE_CONNECTIONS = 8;

  /** The most source bytes in flight, whatever the number of threads. */
  private static final int WINDOW_BYTES = 64 << 20;

  private final ModelSnapshot snapshot;
  private final Folding folding;
  private final ArtifactUpload upload;
  private final List<OutputFile> files;
  private final SourceHashes hashes;
  private final Quantizer.ProgressListener progress;
  private final int pieceBytes;
  private final Conveyor<Tray> conveyor;

  /** One for each thread that may compute. Further threads only wait for the network. */
  private final BlockingDeque<Encoder> encoders = new LinkedBlockingDeque<>();

  /** A tensor's scales, which wait here until its rows are written. */
  private ByteBuffer scales = ByteBuffer.allocate(0);

  /** The newest piece, until a range comes that it can't take. */
  private @Nullable Piece growing;

  private final long total;
  private long done;

  /** Prepares to write those of {@code share} that the upload doesn't have yet. */
  Transfer(
      QuantizationPlan plan,
      List<OutputFile> share,
      ArtifactUpload upload,
      int threads,
      Quantizer.ProgressListener progress) {
    this.upload = upload;
    this.progress = progress;
    snapshot = plan.snapshot();

    files = share.stream().filter(file -> upload.finished(file.name()).isEmpty()).toList();
    hashes = new SourceHashes(snapshot, files);
    total = share.stream().mapToLong(OutputFile::sourceBytes).sum();
    done = total - files.stream().mapToLong(OutputFile::sourceBytes).sum();

    boolean local = snapshot.localPath(ModelFiles.CONFIG).isPresent();
    folding = new Folding(snapshot, plan.layout().feeds(), local ? 1 : REMOTE_CONNECTIONS);
    pieceBytes = local ? LOCAL_PIECE_BYTES : REMOTE_PIECE_BYTES;
    int mostTrays = WINDOW_BYTES / pieceBytes;
    int workers = Math.min(mostTrays, local ? threads : Math.max(threads, REMOTE_CONNECTIONS));
    conveyor = new Conveyor<>(workers, Math.min(mostTrays, 2 * workers + 8), Tray::new);
    Kernels kernels = Kernels.fastestFor(total - done);
    while (encoders.size() < Math.min(threads, workers)) {
      encoders.add(new Encoder(kernels));
    }
  }

  /** Finished files stay after an interruption or an outage, but not after bad weights. */
  void run() {
    try (conveyor) {
      progress.onProgress(done, total);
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
      conveyor.finishAll();
      hashes.verifyAfter(file);
      writer.finish();
    }
  }

  private void copy(Part.Copy part, ArtifactWriter writer) {
    for (long offset = 0; offset < part.size(); offset += pieceBytes) {
      Extent size = new Extent((int) Math.min(pieceBytes, part.size() - offset), 0, 0);
      Piece piece = pieceFor(part.file().name(), offset, size);
      Extent at = piece.take(size);
      piece.writes.add(tray -> writer.write(tray.source, at.source(), size.source()));
    }
  }

  private void encode(Part.Encoded part, ArtifactWriter writer) {
    Tensor tensor = part.tensor();
    int together = Math.max(1, part.interleave());
    int fitting = pieceBytes / Math.max(tensor.rowBytes(), part.rowBytes());
    int step = Math.max(1, fitting / together) * together;
    then(() -> startScales(Math.multiplyExact(tensor.rows(), part.rowScaleBytes())));
    for (int row = 0; row < tensor.rows(); row += step) {
      int first = row;
      int count = Math.min(step, tensor.rows() - first);
      Extent size = part.extentOf(count);
      Piece piece =
          pieceFor(tensor.file(), tensor.offset() + (long) first * tensor.rowBytes(), size);
      Extent at = piece.take(size);
      piece.encodings.add(tray -> encodeRows(part, first, count, tray, at));
      piece.writes.add(
          tray -> {
            writer.write(tray.encoded, at.encoded(), size.encoded());
            scales.put(tray.scales, at.scales(), size.scales());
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
      growing.writes.add(tray -> action.run());
    }
  }

  private Piece pieceFor(String file, long offset, Extent size) {
    if (growing == null || !growing.canTake(file, offset, size, pieceBytes)) {
      dispatch();
      growing = new Piece(file, offset);
    }
    return growing;
  }

  private void dispatch() {
    Piece piece = growing;
    if (piece == null) {
      return;
    }
    growing = null;
    int length = piece.size().source();
    conveyor.add(
        tray -> {
          tray.read(snapshot, piece.file, piece.offset, length);
          tray.reserve(piece.size());
          piece.encodings.forEach(encoding -> encoding.accept(tray));
        },
        tray -> {
          hashes.update(piece.file, piece.offset, tray.source, length);
          piece.writes.forEach(write -> write.accept(tray));
          done += length;
          progress.onProgress(done, total);
        });
  }

  private void encodeRows(Part.Encoded part, int first, int count, Tray tray, Extent at) {
    Rescaling rescaling = folding.of(part.tensor());
    try {
      Encoder encoder = encoders.takeFirst();
      try {
        encoder.encode(part, first, count, rescaling, tray, at);
      } finally {
        encoders.addFirst(encoder);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException();
    }
  }
}
