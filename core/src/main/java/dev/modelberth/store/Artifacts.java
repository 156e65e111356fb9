package dev.modelberth.store;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The artifacts in a store: find, upload, read and remove them.
 *
 * <p>An artifact exists once its manifest does, and is found only while every file has the hash
 * that the manifest gives. Thread-safe, and free to create: it holds nothing but the store.
 */
public final class Artifacts {
  private static final int MAX_READ_BYTES = 256 << 20;

  /**
   * An artifact in a listing.
   *
   * @param artifact as its manifest describes it; its files were not checked
   * @param stored when the manifest was written
   */
  public record Entry(Artifact artifact, Instant stored) {}

  private final ArtifactStore store;

  private Artifacts(ArtifactStore store) {
    this.store = store;
  }

  /** The artifacts in that store. */
  public static Artifacts in(ArtifactStore store) {
    return new Artifacts(store);
  }

  /** The folder or URL prefix that the artifact has, or will have. */
  public String location(String id) {
    return store.location(Keys.folder(id));
  }

  /**
   * The artifact, if it is complete and unchanged. Reads only the files that were touched since
   * they were last hashed.
   *
   * @throws StoreException if a newer Modelberth wrote it
   */
  public Optional<Artifact> find(String id) {
    return Manifests.read(store, id).filter(new Receipts(store, id)::isIntact);
  }

  /** Starts the artifact, or continues or repairs it. Writes nothing yet. */
  public ArtifactUpload upload(String id) {
    return new ArtifactUpload(store, id);
  }

  /**
   * Reads and hashes every byte, to find damage that the store itself did not notice.
   *
   * @return the files that are missing or changed, which the next upload writes again
   */
  public List<ArtifactFile> verify(Artifact artifact) {
    Receipts receipts = new Receipts(store, artifact.id());
    return artifact.files().stream().filter(file -> !receipts.verify(file, bytes -> {})).toList();
  }

  /** The content of a file of up to 256 MiB, checked against its hash. */
  public byte[] read(Artifact artifact, String name) {
    ArtifactFile file =
        artifact
            .file(name)
            .orElseThrow(
                () -> new IllegalArgumentException(artifact.location() + " has no " + name + "."));
    if (file.size() > MAX_READ_BYTES) {
      throw new IllegalArgumentException(name + " is too large to read whole. Use localFolder.");
    }
    byte[] content = new byte[(int) file.size()];
    stream(artifact, file, ByteBuffer.wrap(content)::put);
    return content;
  }

  /**
   * A folder on this machine with the artifact's files, checked against their hashes: the store's
   * own, or else a copy in {@code cache}, which is a folder store that keeps it for next time.
   */
  public Path localFolder(Artifact artifact, Path cache) {
    String folder = Keys.folder(artifact.id());
    Optional<Path> own = store.localPath(folder);
    if (own.isPresent()) {
      if (!new Receipts(store, artifact.id()).isIntact(artifact)) {
        throw damaged(artifact.location());
      }
      return own.get();
    }
    ArtifactStore copies = ArtifactStore.folder(cache);
    copy(artifact, Artifacts.in(copies).upload(artifact.id()));
    return copies.localPath(folder).orElseThrow();
  }

  /** Every artifact that has a manifest, oldest first. */
  public List<Entry> list() {
    List<Entry> entries = new ArrayList<>();
    for (StoredObject object : store.list("")) {
      String id = firstPart(object.key());
      if (Keys.isId(id) && object.key().equals(Keys.manifest(id))) {
        Manifests.read(store, id)
            .ifPresent(artifact -> entries.add(new Entry(artifact, object.modified())));
      }
    }
    entries.sort(Comparator.comparing(Entry::stored));
    return List.copyOf(entries);
  }

  /**
   * Removes an artifact, or what there is of its upload. Idempotent. A folder that has neither a
   * manifest nor a receipt of ours is left alone.
   */
  public void delete(String id) {
    if (Manifests.read(store, id).isPresent() || !store.list(Keys.receipts(id)).isEmpty()) {
      store.delete(Keys.manifest(id));
      deleteFiles(id);
    }
  }

  /**
   * Removes uploads that have no manifest and have finished no file for {@code idle}, and the
   * unfinished files of killed writers. Choose well over the time that one file takes to write.
   *
   * @return how many uploads and unfinished files were removed
   */
  public int sweep(Duration idle) {
    Instant cutoff = Instant.now().minus(idle);
    Map<String, Boolean> active = new HashMap<>();
    for (StoredObject receipt : store.list(Keys.RECEIPTS)) {
      String id = firstPart(receipt.key().substring(Keys.RECEIPTS.length()));
      active.merge(id, receipt.modified().isAfter(cutoff), Boolean::logicalOr);
    }
    List<String> dead =
        active.entrySet().stream()
            .filter(upload -> !upload.getValue())
            .map(Map.Entry::getKey)
            .filter(Keys::isId)
            .collect(toCollection(ArrayList::new));
    if (!dead.isEmpty()) {
      // One listing, where a look at each old artifact would be a request for each.
      Set<String> keys = store.list("").stream().map(StoredObject::key).collect(toSet());
      dead.removeIf(
          id -> keys.contains(Keys.manifest(id)) || !store.list(Keys.manifest(id)).isEmpty());
    }
    dead.forEach(this::deleteFiles);
    return dead.size() + store.abortUnfinished(cutoff);
  }

  /** Receipts go last: after a crash they tell {@link #sweep} that the rest is ours. */
  void deleteFiles(String id) {
    store.list(Keys.folder(id)).forEach(object -> store.delete(object.key()));
    store.list(Keys.receipts(id)).forEach(object -> store.delete(object.key()));
  }

  private void copy(Artifact artifact, ArtifactUpload copy) {
    for (ArtifactFile file : artifact.files()) {
      if (!copy.finished(file.name()).equals(Optional.of(file))) {
        try (ArtifactWriter writer = copy.create(file.name(), file.size())) {
          stream(artifact, file, writer::write);
          writer.finish();
        }
      }
    }
    List<String> names = artifact.files().stream().map(ArtifactFile::name).toList();
    copy.commit(artifact.format(), names, artifact.facts());
  }

  private void stream(Artifact artifact, ArtifactFile file, Consumer<ByteBuffer> reader) {
    String location = store.location(Keys.file(artifact.id(), file.name()));
    long[] left = {file.size()};
    Consumer<ByteBuffer> bounded =
        bytes -> {
          left[0] -= bytes.remaining();
          if (left[0] < 0) {
            throw damaged(location);
          }
          reader.accept(bytes);
        };
    if (!new Receipts(store, artifact.id()).verify(file, bounded)) {
      throw damaged(location);
    }
  }

  private static StoreException damaged(String location) {
    return new StoreException(
        location
            + " is missing or does not match its SHA-256. Upload the model again to repair it.");
  }

  private static String firstPart(String key) {
    return key.substring(0, Math.max(0, key.indexOf('/')));
  }
}
