package dev.modelberth.quantize.internal.imatrix;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import dev.modelberth.internal.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Map;
import java.util.concurrent.CancellationException;

/**
 * An imatrix file. That of a large mixture of experts has a gigabyte, so values stay on disk until
 * they are asked for, and each read makes sure that the file is still the one that was hashed.
 * Thread-safe.
 */
public final class ImatrixFile {
  private final Path path;
  private final String sha256;
  private final Map<String, ImatrixIndex.Entry> entries;
  private volatile String stamp;

  private ImatrixFile(Path path) throws IOException {
    this.path = path;
    stamp = stamp();
    try (FileChannel file = FileChannel.open(path)) {
      entries = ImatrixIndex.of(file);
    }
    sha256 = hash();
    if (!stamp.equals(stamp())) {
      throw new IOException("it is still being written");
    }
  }

  /**
   * Reads and checks the whole file.
   *
   * @throws IllegalArgumentException if it is missing, or is not an imatrix
   */
  public static ImatrixFile open(Path path) {
    if (!Files.isRegularFile(path)) {
      throw new IllegalArgumentException("There is no calibration file at " + path + ".");
    }
    try {
      return new ImatrixFile(path.toAbsolutePath().normalize());
    } catch (IOException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw new CancellationException("Interrupted while reading " + path + ".");
      }
      String fault = e instanceof AccessDeniedException ? "it may not be read" : e.getMessage();
      throw new IllegalArgumentException(
          "%s is not a usable imatrix file: %s. Make one with calibrate or llama-imatrix."
              .formatted(path, fault),
          e);
    }
  }

  public Path path() {
    return path;
  }

  public String sha256() {
    return sha256;
  }

  Map<String, ImatrixIndex.Entry> entries() {
    return entries;
  }

  /** The sums of one of the entry's matrices. */
  float[] sums(ImatrixIndex.Entry entry, int matrix, int columns) {
    ByteBuffer bytes = ByteBuffer.allocate(Float.BYTES * columns).order(LITTLE_ENDIAN);
    long offset = entry.offset() + (long) matrix * bytes.capacity();
    try (FileChannel file = FileChannel.open(path)) {
      while (bytes.hasRemaining()) {
        if (file.read(bytes, offset + bytes.position()) < 0) {
          throw changed();
        }
      }
      if (!stamp.equals(stamp())) {
        hashAgain();
      }
    } catch (IOException e) {
      throw unreadable(e);
    }
    float[] sums = new float[columns];
    bytes.flip().asFloatBuffer().get(sums);
    return sums;
  }

  /** A file that was only touched, or replaced by its copy, is still good. */
  private synchronized void hashAgain() throws IOException {
    String now = stamp();
    if (!now.equals(stamp) && !hash().equals(sha256)) {
      throw changed();
    }
    stamp = now;
  }

  UncheckedIOException unreadable(IOException cause) {
    return new UncheckedIOException("Could not read the calibration " + path + ": " + cause, cause);
  }

  public IllegalArgumentException changed() {
    return new IllegalArgumentException(
        path + " has changed since the recipe read it. Make the recipe again.");
  }

  private String hash() throws IOException {
    try (InputStream in = Files.newInputStream(path)) {
      return Digests.sha256(in);
    }
  }

  private String stamp() throws IOException {
    BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
    return file.size() + " " + file.lastModifiedTime() + " " + file.fileKey();
  }
}
