package dev.modelberth.source;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A folder where there is one, and else the Hub, whose client is made when it is first needed. */
final class FolderOrHub implements ModelSource {
  private final ModelSource folders;
  private final Supplier<ModelSource> newHub;
  private @Nullable ModelSource hub;

  FolderOrHub(ModelSource folders, Supplier<ModelSource> newHub) {
    this.folders = folders;
    this.newHub = newHub;
  }

  @Override
  public ModelSnapshot resolve(String repository, @Nullable String revision) {
    if (FolderSource.isOnDisk(repository)) {
      return folders.resolve(repository, revision);
    }
    if (!HubSource.isRepositoryName(repository)) {
      throw new ModelNotFoundException(
          "There is no folder \"%s\", and that is not the name of a Hub repository (owner/model)."
              .formatted(repository));
    }
    return hub().resolve(repository, revision);
  }

  private synchronized ModelSource hub() {
    if (hub == null) {
      hub = newHub.get();
    }
    return hub;
  }

  @Override
  public synchronized void close() {
    if (hub != null) {
      hub.close();
      hub = null;
    }
  }
}
