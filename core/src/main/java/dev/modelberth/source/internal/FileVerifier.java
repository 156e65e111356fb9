package dev.modelberth.source.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.modelberth.internal.Digests;
import dev.modelberth.source.ModelFile;
import dev.modelberth.source.ModelReadException;
import dev.modelberth.source.ModelSnapshot;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/**
 * Checks a file against its expected hash while someone else streams it.
 *
 * <p>Feed it what you read, in file order. It fetches whatever you skip (a header, a tensor that
 * you leave out) and ignores what it has seen, so a file that is fed in order is fetched once.
 * Where the source gives no hash it reads nothing. Thread-safe.
 */
public final class FileVerifier {
  private final ModelSnapshot snapshot;
  private final ModelFile file;
  private final @Nullable MessageDigest digest;
  private long position;
  private @Nullable String actualHash;

  private FileVerifier(ModelSnapshot snapshot, ModelFile file) {
    this.snapshot = snapshot;
    this.file = file;
    this.digest = digestFor(file);
  }

  /** Starts at the first byte of the file. */
  public static FileVerifier of(ModelSnapshot snapshot, String name) {
    return new FileVerifier(snapshot, snapshot.file(name));
  }

  private static @Nullable MessageDigest digestFor(ModelFile file) {
    String expected = file.expectedHash();
    if (expected == null) {
      return null;
    }
    if (expected.length() == 64) {
      return Digests.startSha256();
    }
    MessageDigest gitBlob = Digests.start("SHA-1");
    gitBlob.update(("blob " + file.size() + "\0").getBytes(US_ASCII));
    return gitBlob;
  }

  /** The offset of the first byte that has not been hashed. */
  public synchronized long position() {
    return position;
  }

  /** Takes {@code length} bytes of the array, which lie at {@code offset} in the file. */
  public synchronized void update(long offset, byte[] bytes, int from, int length) {
    if (digest == null || offset + length <= position) {
      return;
    }
    fetchUpTo(offset, digest);
    int seen = (int) (position - offset);
    digest.update(bytes, from + seen, length - seen);
    position = offset + length;
  }

  /**
   * Fetches the rest of the file, and compares.
   *
   * @throws ModelReadException if the hash differs, or the file changed while it was being read
   */
  public synchronized void finish() {
    if (!snapshot.file(file.name()).equals(file)) {
      throw ReadFailures.changed(snapshot, file.name());
    }
    if (digest == null) {
      return;
    }
    if (actualHash == null) {
      fetchUpTo(file.size(), digest);
      actualHash = Digests.finish(digest);
    }
    if (!actualHash.equals(file.expectedHash())) {
      throw new ModelReadException(
          "%s from %s is corrupt: its hash is %s, and the source lists %s. Try again."
              .formatted(file.name(), snapshot.repository(), actualHash, file.expectedHash()));
    }
  }

  private void fetchUpTo(long end, MessageDigest into) {
    if (position >= end) {
      return;
    }
    try (InputStream in = snapshot.open(file.name(), position, end - position)) {
      position += Digests.feed(in, into);
      if (position != end) {
        throw new IOException("it ends before byte " + end);
      }
    } catch (IOException e) {
      throw ReadFailures.reading(snapshot, file.name(), e);
    }
  }
}
