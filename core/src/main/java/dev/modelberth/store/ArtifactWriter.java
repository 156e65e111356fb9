package dev.modelberth.store;

import dev.modelberth.internal.Digests;
import java.nio.ByteBuffer;
import java.security.MessageDigest;

/**
 * One file of an {@link ArtifactUpload}, written from first byte to last and hashed on the way.
 *
 * <p>Threads may take turns with a writer, but not use it at once. Heap and direct buffers are both
 * taken without a copy of their own; a direct one is the faster into a folder.
 */
public final class ArtifactWriter implements AutoCloseable {
  /** Small enough that the store gets the bytes from the CPU's cache, where hashing left them. */
  private static final int SLICE_BYTES = 256 << 10;

  /** The JVM switches to its fastest SHA-256 after so many calls, however large they are. */
  private static final int HASH_STEP_BYTES = 2048;

  private final ArtifactUpload upload;
  private final ObjectWriter object;
  private final String name;
  private final long size;

  /** What earlier attempts vouch for. The digest is of the bytes after that. */
  private final FileCheckpoint earlier;

  private final MessageDigest digest = Digests.startSha256();
  private long written;
  private long lastCheckpoint;
  private boolean ended;

  ArtifactWriter(
      ArtifactUpload upload, ObjectWriter object, String name, long size, FileCheckpoint earlier) {
    this.upload = upload;
    this.object = object;
    this.name = name;
    this.size = size;
    this.earlier = earlier;
    written = object.resumedBytes();
    lastCheckpoint = earlier.end();
  }

  /**
   * How many of the file's bytes it has, with those that it {@linkplain ArtifactUpload#resume took
   * over}.
   */
  public long position() {
    return written;
  }

  /**
   * Vouches for the bytes so far, so that {@link ArtifactUpload#resume} can keep them after a kill,
   * or after {@link #close}.
   */
  public void checkpoint() {
    if (written > lastCheckpoint) {
      upload.checkpoint(name, earlier.plus(written, Digests.soFar(digest)));
      lastCheckpoint = written;
    }
  }

  /**
   * The position of the last checkpoint, or 0. After a resume it may lie ahead of {@link
   * #position}. Bytes before it must be those of the earlier attempt, or the file will not finish.
   */
  public long lastCheckpoint() {
    return lastCheckpoint;
  }

  /** Appends all the remaining bytes. The buffer may be reused when this returns. */
  public void write(ByteBuffer bytes) {
    if (bytes.remaining() > size - written) {
      throw new IllegalStateException(
          "%s was planned with %d bytes, but is given %d."
              .formatted(name, size, written + bytes.remaining()));
    }
    while (bytes.hasRemaining()) {
      int count = Math.min(bytes.remaining(), SLICE_BYTES);
      ByteBuffer slice = bytes.slice(bytes.position(), count);
      hash(slice.position((int) Math.min(count, Math.max(0, earlier.end() - written))));
      upload.guarded(() -> object.write(slice.rewind()));
      bytes.position(bytes.position() + count);
      written += count;
    }
  }

  private void hash(ByteBuffer slice) {
    int end = slice.limit();
    while (slice.position() < end) {
      digest.update(slice.limit(Math.min(end, slice.position() + HASH_STEP_BYTES)));
    }
  }

  /** Appends part of an array. */
  public void write(byte[] bytes, int offset, int length) {
    write(ByteBuffer.wrap(bytes, offset, length));
  }

  /** Stores the file and remembers that it is finished. One that was resumed is read back once. */
  public ArtifactFile finish() {
    if (written != size) {
      throw new IllegalStateException(
          "%s was planned with %d bytes, but was given %d.".formatted(name, size, written));
    }
    ArtifactFile file = new ArtifactFile(name, size, Digests.finish(digest));
    if (earlier.end() == 0) {
      upload.finish(object, file);
    } else {
      file = upload.finishResumed(object, name, earlier.plus(size, file.sha256()));
    }
    ended = true;
    if (lastCheckpoint > 0) {
      upload.dropCheckpoint(name);
    }
    return file;
  }

  /** Drops the file, unless it was finished or has a checkpoint. */
  @Override
  public void close() {
    if (!ended && lastCheckpoint > 0 && !upload.isDiscarded()) {
      object.suspend();
    } else {
      object.close();
    }
    ended = true;
  }
}
