package dev.modelberth.arena;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackInputStream;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.zip.GZIPInputStream;

/** Text as UTF-8 bytes, which can be split into fields without being decoded. */
final class Utf8Stream extends InputStream {
  private static final int CHUNK = 1 << 16;

  private final Reader text;
  private final char[] chars = new char[CHUNK + 1];
  private InputStream encoded = InputStream.nullInputStream();

  private Utf8Stream(Reader text) {
    this.text = text;
  }

  /** The file without its gzip wrapper or byte order mark, and converted if it is UTF-16. */
  static InputStream open(Path file) throws IOException {
    InputStream raw = Files.newInputStream(file);
    try {
      PushbackInputStream in = peekable(raw);
      if (peek(in).startsWith("1f8b")) {
        in = peekable(new GZIPInputStream(in, CHUNK));
      }
      String start = peek(in);
      if (start.startsWith("fffe") || start.startsWith("feff")) {
        in.skipNBytes(2);
        return new Utf8Stream(
            new InputStreamReader(in, start.startsWith("fffe") ? UTF_16LE : UTF_16BE));
      }
      in.skipNBytes(start.equals("efbbbf") ? 3 : 0);
      return in;
    } catch (IOException e) {
      raw.close();
      throw e;
    }
  }

  @Override
  public int read() throws IOException {
    return refill() ? encoded.read() : -1;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    return refill() ? encoded.read(target, offset, length) : -1;
  }

  @Override
  public void close() throws IOException {
    text.close();
  }

  private boolean refill() throws IOException {
    if (encoded.available() > 0) {
      return true;
    }
    int count = text.read(chars, 0, CHUNK);
    if (count < 0) {
      return false;
    }
    if (Character.isHighSurrogate(chars[count - 1]) && text.read(chars, count, 1) == 1) {
      count++;
    }
    encoded = new ByteArrayInputStream(new String(chars, 0, count).getBytes(UTF_8));
    return true;
  }

  private static PushbackInputStream peekable(InputStream in) {
    return new PushbackInputStream(in, 3) {
      // A file's stream answers this by seeking, which fails on a pipe.
      @Override
      public int available() {
        return 0;
      }

      @Override
      public long skip(long count) throws IOException {
        return readNBytes((int) Math.min(count, CHUNK)).length;
      }
    };
  }

  private static String peek(PushbackInputStream in) throws IOException {
    byte[] start = in.readNBytes(3);
    in.unread(start);
    return HexFormat.of().formatHex(start);
  }
}
