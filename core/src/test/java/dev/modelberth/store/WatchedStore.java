package dev.modelberth.store;

import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** A host's own store, with only the required methods, that notes what is written and read. */
public class WatchedStore implements ArtifactStore {
  public final List<String> written = new CopyOnWriteArrayList<>();
  public final List<String> read = new CopyOnWriteArrayList<>();
  private final ArtifactStore store;

  public WatchedStore(ArtifactStore store) {
    this.store = store;
  }

  @Override
  public String location(String key) {
    return store.location(key);
  }

  @Override
  public ObjectWriter create(String key, long size) {
    note(written, key);
    return store.create(key, size);
  }

  @Override
  public boolean createIfAbsent(String key, byte[] content) {
    return store.createIfAbsent(key, content);
  }

  @Override
  public Optional<InputStream> open(String key) {
    note(read, key);
    return store.open(key);
  }

  @Override
  public List<StoredObject> list(String prefix) {
    return store.list(prefix);
  }

  @Override
  public void delete(String key) {
    store.delete(key);
  }

  private static void note(List<String> keys, String key) {
    if (!key.startsWith(Keys.RECEIPTS) && !key.endsWith(Keys.MANIFEST)) {
      keys.add(key);
    }
  }
}
