package dev.modelberth.format.internal;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * Reads text as people save it: UTF-8, UTF-16 or UTF-32, with any byte order mark removed. Line
 * ends are left alone. A file that is missing, too large or in another encoding is an {@link
 * IllegalArgumentException} that names it.
 */
public final class TextFiles {
  private static final char BYTE_ORDER_MARK = '\uFEFF';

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
    Charset charset = charsetOf(bytes);
    ByteBuffer input = ByteBuffer.wrap(bytes);
    try {
      return withoutMark(charset.newDecoder().decode(input).toString());
    } catch (CharacterCodingException e) {
      long line = new String(bytes, 0, input.position(), charset).split("\n", -1).length;
      throw notText(name + ", line " + line + ",", charset, e);
    }
  }

  /** Streams a file of at most {@code maxBytes}. The caller closes the reader. */
  public static BufferedReader open(Path file, long maxBytes) {
    try {
      InputStream in = openBytes(file, maxBytes);
      try {
        in.mark(4);
        Charset charset = charsetOf(in.readNBytes(4));
        in.reset();
        BufferedReader reader =
            new BufferedReader(new CheckedReader(in, charset, file, maxBytes), 1 << 16);
        do {
          reader.mark(1);
        } while (reader.read() == BYTE_ORDER_MARK);
        reader.reset();
        return reader;
      } catch (IOException | RuntimeException e) {
        in.close();
        throw e;
      }
    } catch (IOException e) {
      throw unreadable(file, e);
    }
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

  private static InputStream openBytes(Path file, long maxBytes) throws IOException {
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

  /** By the byte order mark, or else by where an ASCII first character has its zero bytes. */
  private static Charset charsetOf(byte[] bytes) {
    int head = 0;
    for (int i = 0; i < 4; i++) {
      head = head << 8 | (i < bytes.length ? bytes[i] & 0xFF : 1);
    }
    if (head == 0xFFFE0000 || head == 0x0000FEFF) {
      return Charset.forName("UTF-32");
    }
    if (head >>> 16 == 0xFFFE || (head & 0x00FF00FF) == 0) {
      return UTF_16LE;
    }
    return head >>> 16 == 0xFEFF || (head & 0xFF00FF00) == 0 ? UTF_16BE : UTF_8;
  }

  private static IllegalArgumentException notText(String where, Charset charset, Exception cause) {
    return new IllegalArgumentException(
        where + " is not " + charset + " text. Save the file as UTF-8.", cause);
  }

  private static IllegalArgumentException unreadable(Path file, IOException cause) {
    if (cause instanceof NoSuchFileException) {
      return new IllegalArgumentException(file + " does not exist.", cause);
    }
    String why = cause instanceof AccessDeniedException ? "permission denied" : cause.getMessage();
    return new IllegalArgumentException(file + " can't be read: " + why + ".", cause);
  }

  private static final class CheckedReader extends Reader {
    private final Reader in;
    private final Charset charset;
    private final Path file;
    private final long maxBytes;
    private long characters;

    CheckedReader(InputStream in, Charset charset, Path file, long maxBytes) {
      this.in = new InputStreamReader(in, charset.newDecoder());
      this.charset = charset;
      this.file = file;
      this.maxBytes = maxBytes;
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
      try {
        int count = in.read(buffer, offset, length);
        characters += Math.max(count, 0);
        requireSize(file, characters, maxBytes);
        return count;
      } catch (CharacterCodingException e) {
        throw notText(file.toString(), charset, e);
      }
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
