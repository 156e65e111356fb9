package dev.modelberth.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Hashes, in lower-case hex. */
public final class Digests {
  private Digests() {}

  public static String sha256(byte[] bytes) {
    return HexFormat.of().formatHex(startSha256().digest(bytes));
  }

  public static String sha256(String text) {
    return sha256(text.getBytes(UTF_8));
  }

  /** Of the rest of a stream, which is left open. */
  public static String sha256(InputStream in) throws IOException {
    MessageDigest digest = startSha256();
    feed(in, digest);
    return finish(digest);
  }

  public static MessageDigest startSha256() {
    return start("SHA-256");
  }

  public static MessageDigest start(String algorithm) {
    try {
      return MessageDigest.getInstance(algorithm);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("This JVM lacks " + algorithm + ".", e);
    }
  }

  /** Hashes the rest of a stream, and returns how many bytes that was. */
  public static long feed(InputStream in, MessageDigest digest) throws IOException {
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

  /** The hash of what the digest has taken, after which it can take more. */
  public static String soFar(MessageDigest digest) {
    try {
      return finish((MessageDigest) digest.clone());
    } catch (CloneNotSupportedException e) {
      throw new IllegalStateException("This JVM can't copy a " + digest.getAlgorithm() + ".", e);
    }
  }

  public static String finish(MessageDigest digest) {
    return HexFormat.of().formatHex(digest.digest());
  }
}
