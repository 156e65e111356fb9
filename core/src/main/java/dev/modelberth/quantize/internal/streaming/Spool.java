package dev.modelberth.quantize.internal.streaming;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import dev.modelberth.store.StoreException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A temporary file, made when it is first written to. On Unix it has no name, so no kill leaves it.
 */
final class Spool implements AutoCloseable {
  private static final Path FOLDER = Path.of(System.getProperty("java.io.tmpdir"));
  private static final int COPY_BYTES = 256 << 10;

  private @Nullable FileChannel file;
  private ByteBuffer copied = ByteBuffer.allocate(0);
  private long size;

  /** Leaves as much again for others. */
  static boolean hasRoomFor(long bytes) {
    return Files.isWritable(FOLDER) && FOLDER.toFile().getUsableSpace() >= 2 * bytes;
  }

  long size() {
    return size;
  }

  void append(ByteBuffer bytes) {
    try {
      if (file == null) {
        file =
            FileChannel.open(
                Files.createTempFile(FOLDER, "modelberth-", ".spool"),
                READ,
                WRITE,
                DELETE_ON_CLOSE);
        copied = ByteBuffer.allocate(COPY_BYTES);
      }
      while (bytes.hasRemaining()) {
        size += file.write(bytes, size);
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  void copy(long offset, long length, Consumer<ByteBuffer> to) {
    try {
      for (long done = 0; done < length; done += copied.limit()) {
        copied.clear().limit((int) Math.min(COPY_BYTES, length - done));
        if (requireNonNull(file).read(copied, offset + done) < 0) {
          throw new EOFException("it is cut short");
        }
        to.accept(copied.flip());
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /** Writes over what it holds from now on. */
  void clear() {
    size = 0;
  }

  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private static StoreException failure(IOException cause) {
    return new StoreException("Could not use a temporary file in " + FOLDER + ": " + cause, cause);
  }
}
