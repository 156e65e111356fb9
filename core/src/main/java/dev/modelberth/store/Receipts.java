package dev.modelberth.store;

import dev.modelberth.internal.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Knows which of an artifact's files are stored and intact.
 *
 * <p>Each finished file gets a receipt with its hash and the store's stamp. While the stamp is
 * unchanged the hash is believed; otherwise the file is read and hashed again.
 */
final class Receipts {
  private static final Logger log = LoggerFactory.getLogger(Receipts.class);
  private static final String KIND = "modelberth.receipt";
  private static final int BUFFER_BYTES = 256 << 10;

  private record Receipt(ArtifactFile file, String stamp) {}

  private final ArtifactStore store;
  private final String id;

  Receipts(ArtifactStore store, String id) {
    this.store = store;
    this.id = Keys.requireId(id);
  }

  /** Notes a file that was just finished. */
  void add(ArtifactFile file) {
    StoredObject object =
        stat(file.name())
            .filter(stored -> stored.size() == file.size())
            .orElseThrow(
                () ->
                    new StoreException(
                        "%s was written, but the store does not list it with its %d bytes."
                            .formatted(store.location(Keys.file(id, file.name())), file.size())));
    write(new Receipt(file, object.stamp()));
  }

  /** The file as it was finished, if it still has those bytes. */
  Optional<ArtifactFile> finished(String name) {
    Optional<Receipt> receipt = read(name);
    return receipt
        .map(Receipt::file)
        .or(() -> Manifests.read(store, id).flatMap(artifact -> artifact.file(name)))
        .filter(file -> isIntact(file, receipt));
  }

  boolean isIntact(Artifact artifact) {
    return artifact.files().stream().allMatch(file -> isIntact(file, read(file.name())));
  }

  /** Reads the whole file, and drops its receipt if the bytes are wrong. */
  boolean verify(ArtifactFile file, Consumer<ByteBuffer> reader) {
    boolean intact = hash(file.name(), reader).filter(file.sha256()::equals).isPresent();
    if (!intact) {
      log.warn("{} is missing or has changed", store.location(Keys.file(id, file.name())));
      ifWritable(() -> store.delete(Keys.receipt(id, file.name())));
    }
    return intact;
  }

  private boolean isIntact(ArtifactFile file, Optional<Receipt> receipt) {
    Optional<StoredObject> object = stat(file.name());
    if (object.isEmpty() || object.get().size() != file.size()) {
      return false;
    }
    Receipt current = new Receipt(file, object.get().stamp());
    if (!current.stamp().isEmpty() && receipt.equals(Optional.of(current))) {
      return true;
    }
    boolean intact = verify(file, bytes -> {});
    if (intact && !current.stamp().isEmpty()) {
      ifWritable(() -> write(current));
    }
    return intact;
  }

  /** Reads the whole file. Empty if it is missing. */
  Optional<String> hash(String name, Consumer<ByteBuffer> reader) {
    String key = Keys.file(id, name);
    Optional<InputStream> opened = store.open(key);
    if (opened.isEmpty()) {
      return Optional.empty();
    }
    MessageDigest digest = Digests.startSha256();
    byte[] buffer = new byte[BUFFER_BYTES];
    try (InputStream in = opened.get()) {
      for (int count; (count = in.readNBytes(buffer, 0, buffer.length)) > 0; ) {
        if (Thread.currentThread().isInterrupted()) {
          throw new StoreException("Interrupted while reading " + store.location(key));
        }
        digest.update(buffer, 0, count);
        reader.accept(ByteBuffer.wrap(buffer, 0, count));
      }
    } catch (IOException e) {
      throw new StoreException("Could not read " + store.location(key) + ": " + e.getMessage(), e);
    }
    return Optional.of(Digests.finish(digest));
  }

  private Optional<StoredObject> stat(String name) {
    String key = Keys.file(id, name);
    return store.list(key).stream().filter(object -> object.key().equals(key)).findFirst();
  }

  private Optional<Receipt> read(String name) {
    return Sealed.read(store, Keys.receipt(id, name), KIND)
        .map(json -> new Receipt(Manifests.readFile(json), json.path("stamp").asText()));
  }

  private void write(Receipt receipt) {
    byte[] bytes =
        Sealed.seal(
            Manifests.writeFile(receipt.file(), Sealed.start(KIND)).put("stamp", receipt.stamp()));
    Sealed.write(store, Keys.receipt(id, receipt.file().name()), bytes);
  }

  /** Checking must also work for a reader that may not write. */
  private void ifWritable(Runnable update) {
    try {
      update.run();
    } catch (StoreException | StoreConfigurationException e) {
      log.debug("Could not update a receipt of {}", id, e);
    }
  }
}
