package dev.modelberth.store.s3;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.modelberth.internal.Digests;
import dev.modelberth.store.ObjectWriter;
import dev.modelberth.store.StoreException;
import dev.modelberth.store.s3.Multiparts.Upload;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.Part;

/** Cuts an ordered stream into parts, which the pool sends while the next one fills. */
final class MultipartWriter implements ObjectWriter {
  private static final Logger log = LoggerFactory.getLogger(MultipartWriter.class);
  private static final byte[] NO_BUFFER = new byte[0];
  private static final Duration LANDING = Duration.ofSeconds(5);

  private final Bucket bucket;
  private final Multiparts multiparts;
  private final PartPool pool;
  private final Upload upload;
  private final long size;
  private final long resumedBytes;
  private final Deque<Future<Optional<CompletedPart>>> sending = new ArrayDeque<>();
  private final List<CompletedPart> sent = new ArrayList<>();
  private byte[] buffer = NO_BUFFER;
  private int filled;
  private int partCount;

  /** The server no longer knows the upload, and has an object that may be a rival's copy. */
  private boolean overtaken;

  private boolean ended;

  /** Takes over the upload's first parts, as far as they lie within {@code atMost} bytes. */
  MultipartWriter(
      Bucket bucket, Multiparts multiparts, PartPool pool, Upload upload, long size, long atMost) {
    this.bucket = bucket;
    this.multiparts = multiparts;
    this.pool = pool;
    this.upload = upload;
    this.size = size;
    long partSize = pool.partSize(size);
    while ((partCount + 1) * partSize <= atMost) {
      Part part = upload.parts().get(partCount + 1);
      if (part == null || part.size() != partSize) {
        break;
      }
      sent.add(
          CompletedPart.builder()
              .partNumber(++partCount)
              .eTag(part.eTag())
              .checksumCRC32(part.checksumCRC32())
              .build());
    }
    resumedBytes = partCount * partSize;
  }

  @Override
  public long resumedBytes() {
    return resumedBytes;
  }

  @Override
  public void write(ByteBuffer bytes) {
    while (bytes.hasRemaining() && !overtaken) {
      if (buffer.length == 0) {
        buffer = pool.take(pool.partSize(size));
      }
      int count = Math.min(bytes.remaining(), buffer.length - filled);
      bytes.get(buffer, filled, count);
      filled += count;
      if (filled == buffer.length) {
        sendPart();
      }
    }
    bytes.position(bytes.limit());
  }

  @Override
  public void finish(String sha256) {
    if (filled > 0) {
      sendPart();
    }
    while (!sending.isEmpty()) {
      collectOldest();
    }
    boolean completed = !overtaken && multiparts.complete(upload, sent);
    if (!completed && !(isStored() && (resumedBytes > 0 || storedSha256().equals(sha256)))) {
      throw aborted();
    }
    ended = true;
    tidy(() -> multiparts.abortAll(upload.key()));
  }

  @Override
  public void suspend() {
    ended = true;
    sending.forEach(part -> part.cancel(true));
  }

  @Override
  public void close() {
    if (!ended) {
      ended = true;
      tidy(() -> new Multiparts(bucket.withoutPatience()).abandon(upload, letPartsLand()));
    }
  }

  /**
   * Waits briefly for the parts on their way, since one that lands after the abort stays stored.
   * False if some may still land.
   */
  private boolean letPartsLand() {
    long deadline = System.nanoTime() + LANDING.toNanos();
    boolean landed = true;
    for (Future<?> part : sending) {
      try {
        part.get(deadline - System.nanoTime(), NANOSECONDS);
      } catch (ExecutionException e) {
        log.debug("A part of the abandoned {} failed", url(), e);
      } catch (TimeoutException | InterruptedException e) {
        if (e instanceof InterruptedException) {
          Thread.currentThread().interrupt();
        }
        part.cancel(true);
        landed = false;
      }
    }
    return landed;
  }

  private void sendPart() {
    int number = ++partCount;
    Payload payload = new Payload(buffer, filled);
    try {
      sending.add(pool.submit(buffer, () -> multiparts.send(upload, number, payload)));
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
    buffer = NO_BUFFER;
    filled = 0;
    while (!sending.isEmpty() && sending.getFirst().isDone()) {
      collectOldest();
    }
  }

  private void collectOldest() {
    Optional<CompletedPart> part;
    try {
      part = sending.getFirst().get();
    } catch (InterruptedException e) {
      throw interrupted(e);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new StoreException("Could not write " + url() + ": " + e.getCause(), e);
    }
    sending.removeFirst();
    if (part.isEmpty() && !overtaken && !isStored()) {
      throw aborted();
    }
    overtaken |= part.isEmpty();
    part.ifPresent(sent::add);
  }

  private boolean isStored() {
    return bucket.list(upload.key()).stream()
        .anyMatch(object -> object.key().equals(upload.key()) && object.size() == size);
  }

  private String storedSha256() {
    try (InputStream stored = Download.open(bucket, upload.key()).orElseThrow(this::aborted)) {
      return Digests.sha256(stored);
    } catch (IOException e) {
      throw new StoreException("Could not read " + url() + " back: " + e.getMessage(), e);
    }
  }

  /** Cleans up even on an interrupted thread. What fails here is left to the next sweep. */
  private void tidy(Runnable cleanUp) {
    boolean interrupted = Thread.interrupted();
    try {
      cleanUp.run();
    } catch (RuntimeException e) {
      log.warn("Could not clean up after the upload of {}: {}", url(), e.getMessage());
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private StoreException aborted() {
    return new StoreException(
        "Could not write " + url() + ": its upload was aborted on the server. Upload it again.");
  }

  private StoreException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new StoreException("Could not write " + url() + ": interrupted.", cause);
  }

  private String url() {
    return bucket.url(upload.key());
  }
}
