package dev.modelberth.internal.base;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Reads text as people save it: UTF-8, UTF-16 or UTF-32, with any byte order mark removed. Line
 * ends are left alone. A file that is missing, too large or in another encoding is an {@link
 * IllegalArgumentException} that names it.
 */
public final class TextFiles {
  private static final char BYTE_ORDER_MARK = '\uFEFF';

  private static final JsonFactory ENCODINGS = new JsonFactory();
  private static final int LOOKAHEAD_BYTES = 1 << 16;

  private TextFiles() {}

  /** The whole text of a file of at most {@code maxBytes}. */
  public static String read(Path file, long maxBytes) {
    return decode(readBytes(file, maxBytes), file.toString());
  }

  /** The bytes of a file of at most {@code maxBytes}. */
  public static byte[] readBytes(Path file, long maxBytes) {
    try (InputStream in = openBytes(file, maxBytes)) {
      // A pipe has no size, so the limit is held while reading too.
      byte[] bytes = in.readNBytes((int) Math.min(maxBytes, Integer.MAX_VALUE - 9) + 1);
      requireSize(file, bytes.length, maxBytes);
      return bytes;
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }

  /** The text of {@code bytes}. Errors call it {@code name}. */
  public static String decode(byte[] bytes, String name) {
    ByteBuffer input = ByteBuffer.wrap(bytes);
    try {
      Optional<Reader> wide = wideReader(new ByteArrayInputStream(bytes));
      if (wide.isEmpty()) {
        return withoutMark(UTF_8.newDecoder().decode(input).toString());
      }
      StringWriter text = new StringWriter();
      wide.get().transferTo(text);
      return withoutMark(text.toString());
    } catch (IOException e) {
      long line = new String(bytes, 0, input.position(), UTF_8).split("\n", -1).length;
      throw new IllegalArgumentException(
          name + ", line " + line + ", is not UTF-8 text. Save the file as UTF-8.", e);
    }
  }

  /**
   * A reader of a stream that Jackson finds to be UTF-16 or UTF-32. Any other is left as it was.
   */
  public static Optional<Reader> wideReader(InputStream markable) throws IOException {
    markable.mark(LOOKAHEAD_BYTES);
    if (ENCODINGS.createParser(markable).getInputSource() instanceof Reader reader) {
      return Optional.of(reader);
    }
    markable.reset();
    return Optional.empty();
  }

  /** The text without leading byte order marks. */
  public static String withoutMark(String text) {
    int start = 0;
    while (start < text.length() && text.charAt(start) == BYTE_ORDER_MARK) {
      start++;
    }
    return text.substring(start);
  }

  /** Refuses a {@code source} whose size is past the limit. */
  public static void requireSize(Object source, long size, long maxBytes) {
    if (size > maxBytes) {
      String limit = maxBytes % (1 << 20) == 0 ? (maxBytes >> 20) + " MiB" : maxBytes + " bytes";
      throw new IllegalArgumentException(source + " is larger than the limit of " + limit + ".");
    }
  }

  /** Opens a file or a pipe of at most {@code maxBytes}. The stream can be marked. */
  public static InputStream openBytes(Path file, long maxBytes) throws IOException {
    if (Files.isDirectory(file)) {
      throw new IllegalArgumentException(file + " is a folder, not a file.");
    }
    requireSize(file, Files.size(file), maxBytes);
    // A channel's stream, and a FileInputStream that is not buffered, both fail on a pipe.
    return new BufferedInputStream(
        Files.isRegularFile(file)
            ? Files.newInputStream(file)
            : new FileInputStream(file.toFile()));
  }

  private static IllegalArgumentException unreadable(Path file, IOException cause) {
    if (cause instanceof NoSuchFileException) {
      return new IllegalArgumentException(file + " does not exist.", cause);
    }
    String why = cause instanceof AccessDeniedException ? "permission denied" : cause.getMessage();
    return new IllegalArgumentException(file + " can't be read: " + why + ".", cause);
  }
}
