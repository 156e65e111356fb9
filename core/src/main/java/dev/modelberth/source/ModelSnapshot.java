package dev.modelberth.source;

import dev.modelberth.source.internal.files.FileDigest;
import dev.modelberth.source.internal.files.ReadFailures;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/** One fixed version of a model's files. Thread-safe: many ranges are read at once. */
public interface ModelSnapshot {
  /** The most that is read into memory at once: 128 MiB. */
  int MAX_READ_BYTES = 128 << 20;

  /** The name that was resolved: a repository, or the absolute path of a folder. */
  String repository();

  /** The commit that every read is pinned to, where the source has commits. */
  Optional<String> commit();

  /**
   * The Hub or mirror that serves these very files under this repository and commit, so that an
   * upload Job can read them there. Empty by default, and for a folder.
   */
  default Optional<URI> hub() {
    return Optional.empty();
  }

  /**
   * Lower-case hex digits that change whenever the model does: the commit, or a hash of the
   * content. The first call on a folder reads every file whose hash is not remembered.
   */
  String identity();

  /** The names of the files at the top of the repository. */
  Set<String> fileNames();

  /**
   * A file's size and expected hash.
   *
   * @throws InvalidModelException if there is no such file
   */
  ModelFile file(String name);

  /**
   * Streams exactly {@code length} bytes from {@code offset}. A source retries its own transient
   * failures, so an exception from the stream is final. The caller closes the stream.
   */
  InputStream open(String name, long offset, long length) throws IOException;

  /** The file on this machine, if it is there, for callers that read it by position. */
  default Optional<Path> localPath(String name) {
    return Optional.empty();
  }

  /** For an adapter that was {@linkplain ModelSource#withBase laid over its base}, that base. */
  default Optional<ModelSnapshot> base() {
    return Optional.empty();
  }

  /** Whether the repository has this file. */
  default boolean has(String name) {
    return fileNames().contains(name);
  }

  /**
   * Reads a small file whole, and checks it against its expected hash.
   *
   * @throws InvalidModelException if the file is missing, or over {@link #MAX_READ_BYTES}
   */
  default byte[] read(String name) {
    ModelFile file = file(name);
    if (file.size() > MAX_READ_BYTES) {
      throw new InvalidModelException(
          "%s in %s has %d bytes, and the limit is %d."
              .formatted(name, repository(), file.size(), MAX_READ_BYTES));
    }
    byte[] bytes = read(name, 0, (int) file.size());
    if (!file(name).equals(file)) {
      throw ReadFailures.changed(repository(), name);
    }
    new FileDigest(repository(), file).update(bytes, 0, bytes.length).finish();
    return bytes;
  }

  /**
   * Reads a small range, such as a header.
   *
   * @throws ModelReadException if the bytes can't be read
   */
  default byte[] read(String name, long offset, int length) {
    byte[] bytes = new byte[length];
    try (InputStream in = open(name, offset, length)) {
      if (in.readNBytes(bytes, 0, length) < length) {
        throw new IOException("it ends before byte " + (offset + length));
      }
      return bytes;
    } catch (IOException e) {
      throw ReadFailures.reading(repository(), name, e);
    }
  }
}
