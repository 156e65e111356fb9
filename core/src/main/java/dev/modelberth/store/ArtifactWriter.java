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
  private final MessageDigest digest = Digests.startSha256();
  private long written;

  ArtifactWriter(ArtifactUpload upload, ObjectWriter object, String name, long size) {
    this.upload = upload;
    this.object = object;
    this.name = name;
    this.size = size;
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
      hash(slice);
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

  /** Stores the file and remembers that it is finished. */
  public ArtifactFile finish() {
    if (written != size) {
      throw new IllegalStateException(
          "%s was planned with %d bytes, but was given %d.".formatted(name, size, written));
    }
    ArtifactFile file = new ArtifactFile(name, size, Digests.finish(digest));
    upload.finish(object, file);
    return file;
  }

  /** Drops the file unless it was finished. */
  @Override
  public void close() {
    object.close();
  }
}
