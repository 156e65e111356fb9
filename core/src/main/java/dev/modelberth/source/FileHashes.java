package dev.modelberth.source;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.modelberth.internal.Digests;
import dev.modelberth.source.internal.files.ReadFailures;
import dev.modelberth.source.internal.files.WorkerPool;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Hashes local files, and remembers each hash in a small file of the cache folder. An entry that is
 * stale, damaged or of another version is a miss, and a cache that can't be written only costs
 * time.
 */
final class FileHashes {
  private static final String VERSION = "v1";

  private final @Nullable Path cache;

  FileHashes(@Nullable Path cache) {
    this.cache = cache;
  }

  /** The files' hashes, in the same order, computed on every core. */
  List<String> sha256(List<Path> files) {
    return WorkerPool.map(files, Runtime.getRuntime().availableProcessors(), this::recallOrHash);
  }

  private String recallOrHash(Path file) {
    try {
      if (cache == null) {
        return hash(file);
      }
      Path entry = cache.resolve(Digests.sha256(file.toRealPath().toString()));
      FileStamp stamp = FileStamp.of(file);
      String key = VERSION + " " + stamp.size() + " " + stamp.modified() + " ";
      String hash = recall(entry, key);
      if (hash == null) {
        hash = hash(file);
        remember(cache, entry, key + hash);
      }
      return hash;
    } catch (IOException e) {
      throw new ModelReadException(
          "Could not read " + file + ": " + ReadFailures.reason(e) + ".", e);
    }
  }

  private static String hash(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Digests.sha256(in);
    }
  }

  private static @Nullable String recall(Path entry, String key) {
    try {
      String line = Files.readString(entry);
      boolean whole = line.startsWith(key) && line.length() == key.length() + 64;
      return whole ? line.substring(key.length()) : null;
    } catch (IOException e) {
      return null;
    }
  }

  private static void remember(Path folder, Path entry, String line) {
    try {
      Path draft = Files.createTempFile(Files.createDirectories(folder), "hash", ".tmp");
      Files.move(Files.writeString(draft, line), entry, ATOMIC_MOVE);
    } catch (IOException e) {
      LoggerFactory.getLogger(FileHashes.class)
          .warn("Could not remember a file's hash in {}: {}", folder, e.toString());
    }
  }
}
