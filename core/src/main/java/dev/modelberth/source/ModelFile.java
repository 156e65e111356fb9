package dev.modelberth.source;

import org.jspecify.annotations.Nullable;

/**
 * A file of a snapshot.
 *
 * @param size in bytes
 * @param expectedHash what the source says the content hashes to, in lower-case hex: 64 digits for
 *     SHA-256, 40 for a git blob's SHA-1, or null where the source doesn't say
 */
public record ModelFile(String name, long size, @Nullable String expectedHash) {
  public ModelFile {
    if (size < 0) {
      throw new IllegalArgumentException(name + " can't have a size of " + size + ".");
    }
    if (expectedHash != null && !isHash(expectedHash)) {
      throw new IllegalArgumentException(
          "The hash of " + name + " must be 40 or 64 lower-case hex digits: " + expectedHash);
    }
  }

  static boolean isHash(String text) {
    return text.matches("[0-9a-f]{40}|[0-9a-f]{64}");
  }
}
