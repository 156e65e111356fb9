package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.quantize.internal.imatrix.Importance;
import dev.modelberth.quantize.internal.layout.OutputFile;
import dev.modelberth.quantize.internal.scaling.Folding;
import dev.modelberth.source.ModelFile;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.checkpoint.FoldingGroup;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.files.WorkerPool;
import dev.modelberth.store.ArtifactUpload;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Streams a plan's files from the source to the store. A file is hashed and written by one thread,
 * so the files are shared among {@linkplain Lane lanes}, which the same workers feed.
 */
public final class Transfer {
  /** Stays in the CPU's cache from the read to the write. */
  private static final int LOCAL_BATCH_BYTES = 1 << 20;

  /** Worth a request. */
  private static final int REMOTE_BATCH_BYTES = 4 << 20;

  private static final int REMOTE_CONNECTIONS = 8;

  /** The most source bytes in flight, whatever the number of threads. */
  private static final int WINDOW_BYTES = 64 << 20;

  private static final int THREADS_PER_LANE = 2;
  private static final int FEWEST_BATCHES_PER_LANE = 2;

  /** A store may keep a buffer of its own for each. */
  private static final int MOST_LANES = 16;

  /** Two lanes that meet within a source file both fetch all of it, to check its hash. */
  private static final double MOST_FETCHED_AGAIN = 0.25;

  /** What a lane tells the calling thread: bytes that are done, or else that it has ended. */
  private record News(long work, @Nullable Future<?> ended) {}

  private final ModelSnapshot snapshot;
  private final List<FoldingGroup> groups;
  private final Importance importance;
  private final ArtifactUpload upload;
  private final List<OutputFile> files;
  private final int threads;
  private final LongConsumer progress;
  private long done;

  /**
   * Prepares to write those of {@code share} that the upload doesn't have yet.
   *
   * @param progress hears how many of the share's source bytes are done, on the calling thread
   */
  public Transfer(
      ModelSnapshot snapshot,
      List<FoldingGroup> groups,
      Importance importance,
      List<OutputFile> share,
      ArtifactUpload upload,
      int threads,
      LongConsumer progress) {
    this.snapshot = snapshot;
    this.groups = groups;
    this.importance = importance;
    this.upload = upload;
    this.threads = threads;
    this.progress = progress;
    files = share.stream().filter(file -> upload.finished(file.name()).isEmpty()).toList();
    done = sourceBytes(share) - sourceBytes(files);
  }

  /** Finished files stay after an interruption or an outage, but not after bad weights. */
  public void run() {
    if (files.isEmpty()) {
      advance(0);
      return;
    }
    boolean local = snapshot.localPath(ModelFiles.CONFIG).isPresent();
    int connections = local ? 1 : REMOTE_CONNECTIONS;
    int batchBytes = local ? LOCAL_BATCH_BYTES : REMOTE_BATCH_BYTES;
    int mostBatches = WINDOW_BYTES / batchBytes;
    int workers = Math.min(mostBatches, Math.max(threads, connections));
    int batches = Math.min(mostBatches, 2 * workers + 8);
    List<List<OutputFile>> shares =
        shares(Math.min(threads / THREADS_PER_LANE, batches / FEWEST_BATCHES_PER_LANE));
    Encoders encoders = new Encoders(Math.min(threads, workers));
    try (WorkerPool pool = new WorkerPool("quantize", workers)) {
      List<Lane> lanes = new ArrayList<>();
      for (List<OutputFile> share : shares) {
        OrderedExecutor executor = new OrderedExecutor(pool, batches / shares.size());
        Folding folding = new Folding(snapshot, groups, importance, connections);
        lanes.add(
            new Lane(
                snapshot,
                share,
                upload,
                new Batcher(snapshot, folding, encoders, executor, batchBytes)));
      }
      if (lanes.size() == 1) {
        lanes.get(0).run(this::advance);
      } else {
        runSideBySide(lanes);
      }
    }
  }

  /** As many as are worth it, up to {@code most}. */
  private List<List<OutputFile>> shares(int most) {
    double affordable = bytesToVerify(files) + MOST_FETCHED_AGAIN * sourceBytes(files);
    for (int count = Math.min(Math.min(most, MOST_LANES), files.size()); count > 1; count--) {
      List<List<OutputFile>> shares =
          OutputFile.shares(files, count).stream().filter(share -> !share.isEmpty()).toList();
      if (shares.stream().mapToLong(this::bytesToVerify).sum() <= affordable) {
        return shares;
      }
    }
    return List.of(files);
  }

  private long bytesToVerify(List<OutputFile> share) {
    return share.stream()
        .flatMap(file -> file.sourceFiles().stream())
        .distinct()
        .map(snapshot::file)
        .filter(source -> source.expectedHash() != null)
        .mapToLong(ModelFile::size)
        .sum();
  }

  /** The first failure ends the other lanes. */
  private void runSideBySide(List<Lane> lanes) {
    BlockingQueue<News> news = new LinkedBlockingQueue<>();
    try (WorkerPool writers = new WorkerPool("quantize-write", lanes.size())) {
      for (Lane lane : lanes) {
        FutureTask<?> task =
            new FutureTask<>(() -> lane.run(work -> news.add(new News(work, null))), null);
        Future<?> unused =
            writers.submit(
                () -> {
                  task.run();
                  return news.add(new News(0, task));
                });
      }
      for (int running = lanes.size(); running > 0; ) {
        News next = news.take();
        if (next.ended == null) {
          advance(next.work);
        } else {
          WorkerPool.await(next.ended);
          running--;
        }
      }
    } catch (InterruptedException e) {
      throw cancelled();
    } catch (RuntimeException first) {
      lanes.forEach(Lane::repeatDiscard);
      throw lanes.stream().flatMap(lane -> lane.discardedFor().stream()).findFirst().orElse(first);
    }
  }

  /** Sets the interrupt flag again. */
  static CancellationException cancelled() {
    Thread.currentThread().interrupt();
    return new CancellationException("Interrupted while quantizing.");
  }

  private void advance(long work) {
    done += work;
    progress.accept(done);
  }

  private static long sourceBytes(List<OutputFile> files) {
    return files.stream().mapToLong(OutputFile::sourceBytes).sum();
  }
}
