package dev.modelberth.source.internal.files;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.modelberth.internal.Digests;
import dev.modelberth.source.ModelFile;
import dev.modelberth.source.ModelReadException;
import java.security.MessageDigest;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Checks a file's bytes against the hash that its source lists, if it lists one. */
public final class FileDigest {
  private final String repository;
  private final ModelFile file;
  private final @Nullable MessageDigest digest;

  public FileDigest(String repository, ModelFile file) {
    this.repository = repository;
    this.file = file;
    String expected = file.expectedHash();
    if (expected == null) {
      digest = null;
    } else if (expected.length() == 64) {
      digest = Digests.startSha256();
    } else {
      digest = Digests.start("SHA-1");
      digest.update(("blob " + file.size() + "\0").getBytes(US_ASCII));
    }
  }

  /** Takes the file's next bytes. */
  public FileDigest update(byte[] bytes, int from, int length) {
    if (digest != null) {
      digest.update(bytes, from, length);
    }
    return this;
  }

  /** Call once, after the last byte. Throws {@link ModelReadException} if the hash differs. */
  public void finish() {
    String actual = digest == null ? null : Digests.finish(digest);
    if (!Objects.equals(actual, file.expectedHash())) {
      throw new ModelReadException(
          "%s from %s is corrupt: its hash is %s, and the source lists %s. Try again."
              .formatted(file.name(), repository, actual, file.expectedHash()));
    }
  }
}
