package dev.modelberth.store;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Keeps each object as a file under one folder. */
final class FolderStore implements ArtifactStore {
  private final Path root;

  FolderStore(Path root) {
    this.root = root.toAbsolutePath().normalize();
  }

  @Override
  public String location(String key) {
    return path(key).toString();
  }

  @Override
  public Optional<Path> localPath(String key) {
    return Optional.of(path(key));
  }

  @Override
  public ObjectWriter create(String key, long size) {
    return PartialFile.create(root, path(key), size);
  }

  @Override
  public ObjectWriter resume(String key, long size, long atMost) {
    return PartialFile.resume(root, path(key), key, size, atMost);
  }

  @Override
  public boolean createIfAbsent(String key, byte[] content) {
    try (PartialFile file = PartialFile.create(root, path(key), content.length)) {
      file.write(ByteBuffer.wrap(content));
      return file.finishIfAbsent();
    }
  }

  @Override
  public Optional<InputStream> open(String key) {
    try {
      return Optional.of(Files.newInputStream(path(key)));
    } catch (NoSuchFileException absent) {
      return Optional.empty();
    } catch (IOException e) {
      throw failure("read", path(key), e);
    }
  }

  @Override
  public List<StoredObject> list(String prefix) {
    String folder = prefix.substring(0, prefix.lastIndexOf('/') + 1);
    List<StoredObject> objects = new ArrayList<>();
    try {
      collect(path(folder), folder, prefix, objects);
    } catch (IOException e) {
      throw failure("list", path(folder), e);
    }
    return objects;
  }

  @Override
  public void delete(String key) {
    Path file = path(Keys.requireInside(key));
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      throw failure("delete", file, e);
    }
    Path folder = file.getParent();
    // File.delete leaves a folder that still has something in it.
    while (folder != null && !folder.equals(root) && folder.toFile().delete()) {
      folder = folder.getParent();
    }
  }

  @Override
  public void check() {
    Path existing = root;
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    if (!Files.isDirectory(existing)) {
      throw unusable(existing + " is a file. Choose a folder.");
    }
    if (!Files.isWritable(existing)) {
      throw unusable(existing + " is not writable. Change its permissions or choose another.");
    }
  }

  @Override
  public int abortUnfinished(Instant idleSince) {
    return PartialFile.removeDead(root, idleSince);
  }

  @Override
  public String toString() {
    return root.toString();
  }

  static StoreException failure(String action, Path path, IOException cause) {
    String reason = String.valueOf(cause.getMessage());
    if (reason.contains("No space left")
        || reason.contains("quota exceeded")
        || reason.contains("not enough space")) {
      return new StoreFullException(
          "The disk is full: no space left to write " + path + ". Free some, or use another store.",
          cause);
    }
    if (cause instanceof AccessDeniedException) {
      reason = "permission denied for " + reason;
    } else if (Thread.currentThread().isInterrupted()) {
      reason = "interrupted";
    }
    return new StoreException("Could not " + action + " " + path + ": " + reason, cause);
  }

  private StoreConfigurationException unusable(String reason) {
    return new StoreConfigurationException("Can't store artifacts in " + root + ": " + reason);
  }

  private Path path(String key) {
    String name = key.endsWith("/") ? key.substring(0, key.length() - 1) : key;
    return key.isEmpty() ? root : root.resolve(Keys.requireInside(name));
  }

  private static void collect(
      Path folder, String folderKey, String prefix, List<StoredObject> objects) throws IOException {
    try (DirectoryStream<Path> children = Files.newDirectoryStream(folder)) {
      for (Path child : children) {
        String key = folderKey + child.getFileName();
        if (!key.startsWith(prefix) || PartialFile.isPartial(key)) {
          continue;
        }
        if (Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS)) {
          // The root of a mounted volume has one that only root may read.
          if (!key.equals("lost+found")) {
            collect(child, key + "/", prefix, objects);
          }
        } else {
          describe(child, key).ifPresent(objects::add);
        }
      }
    } catch (NoSuchFileException | NotDirectoryException absent) {
      // Nothing is stored under this prefix.
    }
  }

  private static Optional<StoredObject> describe(Path file, String key) throws IOException {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      Instant modified = attributes.lastModifiedTime().toInstant();
      return Optional.of(new StoredObject(key, attributes.size(), modified, FileStamps.of(file)));
    } catch (NoSuchFileException deletedMeanwhile) {
      return Optional.empty();
    }
  }
}
