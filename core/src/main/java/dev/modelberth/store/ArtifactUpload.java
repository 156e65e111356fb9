package dev.modelberth.store;

import dev.modelberth.internal.Digests;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The making of one artifact: write each file that is not yet {@link #finished}, then {@link
 * #commit}.
 *
 * <p>All its state is in the store, so another process can share the files or continue after a
 * kill. Whoever uses the same id must write the same bytes. Thread-safe.
 */
public final class ArtifactUpload {
  private final ArtifactStore store;
  private final String id;
  private final Receipts receipts;
  private volatile boolean discarded;

  ArtifactUpload(ArtifactStore store, String id) {
    this.store = store;
    this.id = id;
    this.receipts = new Receipts(store, id);
  }

  /** The file, if this or any other process finished it and its bytes are unchanged since. */
  public Optional<ArtifactFile> finished(String name) {
    return receipts.finished(name);
  }

  /** Starts a file of exactly {@code size} bytes. */
  public ArtifactWriter create(String name, long size) {
    ObjectWriter object = open(name, size, () -> store.create(Keys.file(id, name), size));
    return new ArtifactWriter(this, object, name, size, FileCheckpoint.NONE);
  }

  /**
   * Starts a file as {@link #create} does, but goes on from an earlier writer's {@linkplain
   * ArtifactWriter#checkpoint checkpoint} where the store has kept its bytes. Write what comes
   * after the writer's {@linkplain ArtifactWriter#position position}.
   */
  public ArtifactWriter resume(String name, long size) {
    FileCheckpoint earlier = FileCheckpoint.read(store, Keys.checkpoint(id, name));
    long atMost = earlier.end() <= size ? earlier.end() : 0;
    ObjectWriter object = open(name, size, () -> store.resume(Keys.file(id, name), size, atMost));
    return new ArtifactWriter(
        this, object, name, size, object.resumedBytes() > 0 ? earlier : FileCheckpoint.NONE);
  }

  private ObjectWriter open(String name, long size, Supplier<ObjectWriter> opening) {
    if (size < 0) {
      throw new IllegalArgumentException(name + " can't have a size of " + size + " bytes.");
    }
    try {
      return opening.get();
    } catch (StoreFullException full) {
      throw discardAfter(full);
    }
  }

  /** Stores a small file, unless it is already finished with the same content. */
  public ArtifactFile write(String name, byte[] content) {
    ArtifactFile file = new ArtifactFile(name, content.length, Digests.sha256(content));
    if (finished(name).equals(Optional.of(file))) {
      return file;
    }
    try (ArtifactWriter writer = create(name, content.length)) {
      writer.write(ByteBuffer.wrap(content));
      return writer.finish();
    }
  }

  /**
   * Writes the manifest, with which the artifact starts to exist. Racing callers all get the
   * artifact of the first.
   *
   * @param names every file of the artifact, in the order to list them
   * @throws StoreException if one of them is not finished
   */
  public Artifact commit(ArtifactFormat format, List<String> names, Map<String, String> facts) {
    Artifact ours =
        new Artifact(id, store.location(Keys.folder(id)), format, finishedFiles(names), facts);
    byte[] manifest = Manifests.write(ours);
    try {
      if (store.createIfAbsent(Keys.manifest(id), manifest)) {
        return ours;
      }
      return Manifests.read(store, id)
          .filter(theirs -> theirs.equals(ours) || receipts.isIntact(theirs))
          .orElseGet(() -> replaceManifest(ours, manifest));
    } catch (StoreFullException full) {
      throw discardAfter(full);
    }
  }

  /**
   * Removes the finished files of an upload that can never succeed, such as one from bad weights.
   * An artifact that has a manifest is left alone. Files still being written can't finish.
   */
  public void discard() {
    discarded = true;
    if (Manifests.read(store, id).isEmpty()) {
      Artifacts.in(store).deleteFiles(id);
    }
  }

  boolean isDiscarded() {
    return discarded;
  }

  void checkpoint(String name, FileCheckpoint checkpoint) {
    keep(() -> checkpoint.write(store, Keys.checkpoint(id, name)));
  }

  void dropCheckpoint(String name) {
    store.delete(Keys.checkpoint(id, name));
  }

  void finish(ObjectWriter object, ArtifactFile file) {
    keep(
        () -> {
          object.finish(file.sha256());
          receipts.add(file);
        });
  }

  /** Finishes a file that several attempts wrote, and reads it back for its hash. */
  ArtifactFile finishResumed(ObjectWriter object, String name, FileCheckpoint whole) {
    guarded(() -> object.finish(""));
    FileCheckpoint.Check check = new FileCheckpoint.Check(whole);
    Optional<String> sha256 = receipts.hash(name, check);
    if (sha256.isEmpty() || !check.passed()) {
      store.delete(Keys.file(id, name));
      dropCheckpoint(name);
      throw new StoreException(
          "What an earlier attempt left of %s was damaged, and has been removed. Upload it again."
              .formatted(store.location(Keys.file(id, name))));
    }
    ArtifactFile file = new ArtifactFile(name, whole.end(), sha256.get());
    keep(() -> receipts.add(file));
    return file;
  }

  /** Runs a write, and undoes it if the upload was discarded meanwhile. */
  private void keep(Runnable write) {
    guarded(write);
    if (discarded) {
      discard();
      throw new StoreException("The upload of " + id + " was discarded.");
    }
  }

  /** Runs a write, and gives the space back if it fills the store. */
  void guarded(Runnable write) {
    try {
      write.run();
    } catch (StoreFullException full) {
      throw discardAfter(full);
    }
  }

  private StoreFullException discardAfter(StoreFullException full) {
    try {
      discard();
    } catch (RuntimeException e) {
      full.addSuppressed(e);
    }
    return full;
  }

  private List<ArtifactFile> finishedFiles(List<String> names) {
    List<ArtifactFile> files = new ArrayList<>();
    List<String> missing = new ArrayList<>();
    for (String name : names) {
      finished(name).ifPresentOrElse(files::add, () -> missing.add(name));
    }
    if (!missing.isEmpty()) {
      throw new StoreException(
          "Can't commit %s, because these files are unfinished or changed: %s. Upload it again."
              .formatted(store.location(Keys.folder(id)), String.join(", ", missing)));
    }
    return files;
  }

  private Artifact replaceManifest(Artifact artifact, byte[] manifest) {
    Sealed.write(store, Keys.manifest(id), manifest);
    return artifact;
  }
}
