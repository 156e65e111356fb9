package dev.modelberth.store;

import java.nio.ByteBuffer;
import java.util.Random;

/** Seeded file contents, and the few lines that upload them. */
public final class Contents {
  public static final int MIB = 1 << 20;

  /** Three parts of S3's least size, the last one short. */
  public static final byte[] WEIGHTS = random(11 * MIB + 17, 1);

  private Contents() {}

  public static byte[] random(int size, long seed) {
    byte[] bytes = new byte[size];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  /** Writes the file in pieces that line up with no part or slice. */
  public static ArtifactFile stream(ArtifactUpload upload, String name, byte[] content) {
    try (ArtifactWriter writer = upload.create(name, content.length)) {
      for (int at = 0; at < content.length; at += 700_001) {
        writer.write(ByteBuffer.wrap(content, at, Math.min(700_001, content.length - at)));
      }
      return writer.finish();
    }
  }
}
