package dev.modelberth.source;

import dev.modelberth.source.internal.adapter.AdaptedSnapshot;
import dev.modelberth.source.internal.files.ModelFiles;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Finds a model by name. Implement it to read models from a registry of your own.
 *
 * <p>A source is thread-safe. Its snapshots can be read until it is closed.
 */
public interface ModelSource extends AutoCloseable {
  /**
   * Pins one version of a model. No weights are read.
   *
   * @param revision a branch, tag or commit, or null for the default branch
   * @throws ModelNotFoundException if there is no such model or revision
   * @throws ModelAccessException if the model is gated, or the credentials are refused
   * @throws ModelReadException if the source can't be reached
   */
  ModelSnapshot resolve(String repository, @Nullable String revision);

  /** Pins the newest version of a model. */
  default ModelSnapshot resolve(String repository) {
    return resolve(repository, null);
  }

  /**
   * Completes an adapter with the base that its config names. The result reads as one model: the
   * adapter's name and commit, the base's weights, and the adapter's tokenizer if it has one. Any
   * other snapshot is returned as it is.
   *
   * @throws ModelNotFoundException if there is no such base
   * @throws InvalidModelException if the adapter is of a kind that can't be merged
   */
  default ModelSnapshot withBase(ModelSnapshot snapshot) {
    return AdaptedSnapshot.of(snapshot, null, this::resolve);
  }

  /**
   * Completes an adapter with this base, whichever its config names.
   *
   * @throws InvalidModelException if the snapshot is not an adapter that can be merged
   */
  default ModelSnapshot withBase(ModelSnapshot adapter, ModelSnapshot base) {
    return AdaptedSnapshot.of(adapter, base, this::resolve);
  }

  /**
   * Whether the model exists and may be read, such as a ready {@code <repository>-W4A16}.
   *
   * @throws ModelReadException if the source can't be reached, which is not the same as "no"
   */
  default boolean exists(String repository) {
    try {
      // A gated repository lists its files to anyone, so one of them must be read.
      ModelSnapshot snapshot = resolve(repository);
      return snapshot.read(
                  ModelFiles.needsBase(snapshot) ? ModelFiles.ADAPTER_CONFIG : ModelFiles.CONFIG)
              .length
          > 0;
    } catch (ModelNotFoundException | ModelAccessException | InvalidModelException e) {
      return false;
    }
  }

  /** Releases connections. Does nothing by default. */
  @Override
  default void close() {}

  /** The Hub, as HF_ENDPOINT and HF_TOKEN set it up. {@link HubSource#builder} has more options. */
  static ModelSource hub() {
    return HubSource.builder().environment(System.getenv()).build();
  }

  /** Takes each name as the path of a folder. Files are hashed anew for each snapshot. */
  static ModelSource local() {
    return new FolderSource(new FileHashes(null));
  }

  /**
   * Takes each name as the path of a folder.
   *
   * @param hashCache where the hashes of files are remembered, by path, size and time of change
   */
  static ModelSource local(Path hashCache) {
    return new FolderSource(new FileHashes(hashCache));
  }

  /**
   * Takes the name of an existing folder as that folder, and any other name to the Hub.
   *
   * @param hashCache where the hashes of local files are remembered
   */
  static ModelSource localOrHub(Path hashCache) {
    return new FolderOrHub(local(hashCache), ModelSource::hub);
  }
}
