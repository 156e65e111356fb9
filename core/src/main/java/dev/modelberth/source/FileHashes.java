package dev.modelberth.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.modelberth.source.internal.InParallel;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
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

  static MessageDigest digest(String algorithm) {
    try {
      return MessageDigest.getInstance(algorithm);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("This JVM lacks " + algorithm + ".", e);
    }
  }

  /** Hashes the rest of a stream, and returns how many bytes that was. */
  static long feed(InputStream in, MessageDigest digest) throws IOException {
    byte[] buffer = new byte[1 << 17];
    long total = 0;
    for (int read; (read = in.read(buffer)) >= 0; total += read) {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("interrupted");
      }
      digest.update(buffer, 0, read);
    }
    return total;
  }

  static String sha256(String text) {
    return HexFormat.of().formatHex(digest("SHA-256").digest(text.getBytes(UTF_8)));
  }

  /** The files' hashes, in the same order, computed on every core. */
  List<String> sha256(List<Path> files) {
    return InParallel.map(files, Runtime.getRuntime().availableProcessors(), this::recallOrHash);
  }

  private String recallOrHash(Path file) {
    try {
      if (cache == null) {
        return hash(file);
      }
      Path entry = cache.resolve(sha256(file.toRealPath().toString()));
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
          "Could not read " + file + ": " + ModelReadException.reason(e) + ".", e);
    }
  }

  private static String hash(Path file) throws IOException {
    MessageDigest digest = digest("SHA-256");
    try (InputStream in = Files.newInputStream(file)) {
      feed(in, digest);
    }
    return HexFormat.of().formatHex(digest.digest());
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
