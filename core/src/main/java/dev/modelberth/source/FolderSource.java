package dev.modelberth.source;

import dev.modelberth.source.internal.files.ReadFailures;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Models in folders. Links are followed, so a snapshot in the Hub client's cache reads too. */
final class FolderSource implements ModelSource {
  private final FileHashes hashes;

  FolderSource(FileHashes hashes) {
    this.hashes = hashes;
  }

  static boolean isOnDisk(String name) {
    try {
      return !name.isBlank() && Files.exists(Path.of(name));
    } catch (InvalidPathException e) {
      return false;
    }
  }

  @Override
  public ModelSnapshot resolve(String repository, @Nullable String revision) {
    if (!isOnDisk(repository)) {
      throw new ModelNotFoundException("There is no folder \"" + repository + "\".");
    }
    Path folder = Path.of(repository).toAbsolutePath().normalize();
    if (!Files.isDirectory(folder)) {
      throw new ModelNotFoundException(
          repository + " is a file. Give the folder that holds config.json and the weights.");
    }
    if (revision != null) {
      throw new ModelNotFoundException(
          "%s is a folder, so it has no revision \"%s\".".formatted(repository, revision));
    }
    return new FolderSnapshot(folder, list(folder), hashes);
  }

  private static SortedMap<String, FileStamp> list(Path folder) {
    SortedMap<String, FileStamp> files = new TreeMap<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        if (Files.isRegularFile(entry)) {
          BasicFileAttributes attributes = Files.readAttributes(entry, BasicFileAttributes.class);
          files.put(entry.getFileName().toString(), FileStamp.of(attributes));
        }
      }
    } catch (IOException e) {
      throw new ModelReadException(
          "Could not list " + folder + ": " + ReadFailures.reason(e) + ".", e);
    }
    return files;
  }
}
