package dev.modelberth.store;

import java.io.InputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Where the bytes of artifacts are kept: objects under keys such as {@code id/model.gguf}.
 *
 * <p>Implement this for a new kind of storage. Use it through {@link Artifacts}, which adds
 * manifests, hashes and resuming to any store. A store is thread-safe, several processes may share
 * one, and it reports its failures as {@link StoreException}.
 */
public interface ArtifactStore extends AutoCloseable {
  /** A store in a local or mounted folder, which is created when it is first written to. */
  static ArtifactStore folder(Path root) {
    return new FolderStore(root);
  }

  /** The path or URL by which other programs find the key. The empty key is the store itself. */
  String location(String key);

  /** Starts an object of exactly {@code size} bytes. It replaces the key's object once finished. */
  ObjectWriter create(String key, long size);

  /**
   * Starts an object as {@link #create} does, but keeps up to {@code atMost} bytes of what a
   * {@linkplain ObjectWriter#suspend suspended} or killed writer left of it. The caller checks
   * those bytes. By default nothing is kept.
   */
  default ObjectWriter resume(String key, long size, long atMost) {
    return create(key, size);
  }

  /**
   * Writes a small object in one step, unless the key is taken.
   *
   * @return false if the key was taken; of several racing callers at most one gets true
   */
  boolean createIfAbsent(String key, byte[] content);

  /** The object's bytes, or empty if there is none. The caller closes the stream. */
  Optional<InputStream> open(String key);

  /** Every finished object whose key starts with the prefix. Throws rather than list only some. */
  List<StoredObject> list(String prefix);

  /** Removes the object, if there is one. */
  void delete(String key);

  /**
   * Makes sure that the store can be used, without changing it.
   *
   * @throws StoreConfigurationException naming what to fix
   */
  default void check() {}

  /** The key as a path on this machine, if the store has one. */
  default Optional<Path> localPath(String key) {
    return Optional.empty();
  }

  /**
   * Removes what killed writers left of unfinished objects, if untouched since {@code idleSince}.
   *
   * @return how many were removed
   */
  default int abortUnfinished(Instant idleSince) {
    return 0;
  }

  /** Releases the store's connections and threads. Its objects stay. */
  @Override
  default void close() {}
}
