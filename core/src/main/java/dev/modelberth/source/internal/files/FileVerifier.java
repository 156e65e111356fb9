package dev.modelberth.source.internal.files;

import dev.modelberth.source.ModelFile;
import dev.modelberth.source.ModelReadException;
import dev.modelberth.source.ModelSnapshot;
import java.io.IOException;
import java.io.InputStream;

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
  private final FileDigest digest;
  private long position;

  private FileVerifier(ModelSnapshot snapshot, ModelFile file) {
    this.snapshot = snapshot;
    this.file = file;
    this.digest = new FileDigest(snapshot.repository(), file);
  }

  /** Starts at the first byte of the file. */
  public static FileVerifier of(ModelSnapshot snapshot, String name) {
    return new FileVerifier(snapshot, snapshot.file(name));
  }

  /** Takes {@code length} bytes of the array, which lie at {@code offset} in the file. */
  public synchronized void update(long offset, byte[] bytes, int from, int length) {
    if (file.expectedHash() == null || offset + length <= position) {
      return;
    }
    fetchUpTo(offset);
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
      throw ReadFailures.changed(snapshot.repository(), file.name());
    }
    if (file.expectedHash() != null) {
      fetchUpTo(file.size());
      digest.finish();
    }
  }

  private void fetchUpTo(long end) {
    if (position >= end) {
      return;
    }
    try (InputStream in = snapshot.open(file.name(), position, end - position)) {
      byte[] buffer = new byte[1 << 16];
      for (int count; (count = in.read(buffer)) >= 0; position += count) {
        digest.update(buffer, 0, count);
      }
      if (position != end) {
        throw new IOException("it ends before byte " + end);
      }
    } catch (IOException e) {
      throw ReadFailures.reading(snapshot.repository(), file.name(), e);
    }
  }
}
