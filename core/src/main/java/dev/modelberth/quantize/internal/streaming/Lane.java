package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.layout.Part;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.ArtifactWriter;
import dev.modelberth.store.StoreFullException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Writes a run of files, one after another, on one thread. */
final class Lane {
  private static final int CHECKPOINTS_PER_FILE = 32;

  private final ArtifactUpload upload;
  private final Batcher batcher;
  private final List<ReadingOrder> files;
  private final SourceHashes hashes;
  private volatile @Nullable RuntimeException discardedFor;

  Lane(ModelSnapshot snapshot, List<OutputFile> files, ArtifactUpload upload, Batcher batcher) {
    this.upload = upload;
    this.batcher = batcher;
    this.files = files.stream().map(file -> ReadingOrder.of(file, snapshot)).toList();
    hashes = new SourceHashes(snapshot, this.files.stream().flatMap(ReadingOrder::parts).toList());
  }

  /** Tells {@code progress} of each further amount of source bytes that is done. */
  void run(LongConsumer progress) {
    for (ReadingOrder order : files) {
      OutputFile file = order.file();
      // Unlike a shard of safetensors, this may be the whole of a large model.
      boolean resumable = file.name().endsWith(".gguf");
      try (ArtifactWriter writer =
              resumable
                  ? upload.resume(file.name(), file.size())
                  : upload.create(file.name(), file.size());
          Assembler assembler = new Assembler(file.parts(), writer)) {
        try {
          new Writing(
                  writer,
                  assembler,
                  resumable ? file.size() / CHECKPOINTS_PER_FILE : Long.MAX_VALUE,
                  progress)
              .write(order);
        } catch (RuntimeException failure) {
          discardIfHopeless(failure);
          throw failure;
        }
      }
    }
  }

  /** Why this lane discarded the upload, if it did. That makes the other lanes fail too. */
  Optional<RuntimeException> discardedFor() {
    return Optional.ofNullable(discardedFor);
  }

  /** For when all lanes have ended: another may have stored a file since this one discarded. */
  void repeatDiscard() {
    discardedFor().ifPresent(this::discardIfHopeless);
  }

  /** Done while the writer is open, so that it keeps nothing either. */
  private void discardIfHopeless(RuntimeException failure) {
    if (failure instanceof InvalidModelException
        || failure instanceof StoreFullException
        || hashes.foundMismatch()) {
      discardedFor = failure;
      try {
        upload.discard();
      } catch (RuntimeException e) {
        failure.addSuppressed(e);
      }
    }
  }

  /** One file on its way. */
  private final class Writing implements Batcher.Sink {
    private final ArtifactWriter writer;
    private final Assembler assembler;
    private final long betweenCheckpoints;
    private final LongConsumer progress;

    Writing(
        ArtifactWriter writer,
        Assembler assembler,
        long betweenCheckpoints,
        LongConsumer progress) {
      this.writer = writer;
      this.assembler = assembler;
      this.betweenCheckpoints = betweenCheckpoints;
      this.progress = progress;
    }

    void write(ReadingOrder order) {
      List<Part> parts = order.file().parts();
      long end = 0;
      for (Part part : parts) {
        end += part.size();
        if (writer.lastCheckpoint() > 0 && end <= writer.lastCheckpoint()) {
          hashes.checkedEarlier(part);
        }
      }
      int first = assembler.skipWhatIsStored();
      progress.accept(parts.subList(0, first).stream().mapToLong(Part::sourceBytes).sum());
      for (int index : order.indexes()) {
        if (index >= first) {
          batcher.then(() -> assembler.begin(index));
          batcher.add(parts.get(index), this);
          batcher.then(() -> end(parts.get(index)));
        }
      }
      batcher.finish(this);
      hashes.checkWhatCanBe();
      writer.finish();
    }

    /** A checkpoint vouches for all before it, so no source of that may be left to verify. */
    private void end(Part part) {
      assembler.end();
      hashes.after(part);
      boolean due = writer.position() - writer.lastCheckpoint() >= betweenCheckpoints;
      if (due && assembler.holdsNothingBack() && hashes.checkWhatCanBe()) {
        writer.checkpoint();
      }
    }

    @Override
    public void read(String file, long offset, byte[] bytes, int length) {
      hashes.update(file, offset, bytes, length);
    }

    @Override
    public void write(ByteBuffer bytes) {
      assembler.write(bytes);
    }

    @Override
    public void done(long work) {
      progress.accept(work);
    }
  }
}
