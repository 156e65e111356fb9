package dev.modelberth.arena;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;

/** Splits CSV into rows of byte ranges. It allocates nothing for a row, and decodes on request. */
final class CsvRows {
  private static final int MAX_ROW_BYTES = 16 << 20;

  private final InputStream in;
  private final byte separator;
  private byte[] buffer = new byte[1 << 18];
  private int position;
  private int limit;
  private boolean ended;

  private int[] starts = new int[16];
  private int[] ends = new int[16];
  private int fields;
  private long nextLine;

  CsvRows(InputStream in, char separator, long firstLine) {
    this.in = in;
    this.separator = (byte) separator;
    this.nextLine = firstLine;
  }

  /** The line on which the next row begins. */
  long nextLine() {
    return nextLine;
  }

  boolean next() throws IOException {
    while (position == limit || !split()) {
      if (ended && position == limit) {
        return false;
      }
      if (ended) {
        throw new IllegalArgumentException("A quote opens here and never closes.");
      }
      fill();
    }
    return true;
  }

  int fields() {
    return fields;
  }

  byte[] bytes() {
    return buffer;
  }

  int start(int field) {
    return starts[field];
  }

  int end(int field) {
    return ends[field];
  }

  /** The field without its quotes. Bytes that aren't UTF-8 are taken as a spreadsheet's ANSI. */
  String text(int field) {
    ByteBuffer bytes = ByteBuffer.wrap(buffer, starts[field], ends[field] - starts[field]);
    String text;
    try {
      text = UTF_8.newDecoder().decode(bytes.duplicate()).toString().trim();
    } catch (CharacterCodingException e) {
      text = Charset.forName("windows-1252").decode(bytes).toString().trim();
    }
    return text.length() > 1 && text.startsWith("\"") && text.endsWith("\"")
        ? text.substring(1, text.length() - 1).replace("\"\"", "\"")
        : text;
  }

  boolean isBlankFrom(int first) {
    for (int field = first; field < fields; field++) {
      if (!text(field).isBlank()) {
        return false;
      }
    }
    return true;
  }

  /** Takes the row at the position, or returns false if the buffer ends inside it. */
  private boolean split() {
    byte[] bytes = buffer;
    byte separator = this.separator;
    int limit = this.limit;
    int at = position;
    int count = 0;
    int lines = 1;
    while (true) {
      while (bytes[at] == ' ') {
        at++;
      }
      int start = at;
      while (bytes[at] == '"') {
        do {
          if (++at >= limit) {
            return false;
          }
          lines += bytes[at] == '\n' ? 1 : 0;
        } while (bytes[at] != '"');
        at++;
      }
      // A line feed stands at the limit, so this needs no other test to stop.
      byte b = bytes[at];
      while (b != separator && b != '\n' && b != '\r') {
        b = bytes[++at];
      }
      if (count == starts.length) {
        starts = Arrays.copyOf(starts, 2 * count);
        ends = Arrays.copyOf(ends, 2 * count);
      }
      starts[count] = start;
      ends[count++] = at++;
      if (b != separator) {
        at += b == '\r' && bytes[at] == '\n' ? 1 : 0;
        if (at > limit && !ended) {
          return false;
        }
        position = Math.min(at, limit);
        fields = count;
        nextLine += lines;
        return true;
      }
    }
  }

  private void fill() throws IOException {
    int kept = limit - position;
    if (kept == buffer.length - 1) {
      if (buffer.length >= MAX_ROW_BYTES) {
        throw new IllegalArgumentException("This row is over 16 MiB. Is a quote left open?");
      }
      buffer = Arrays.copyOf(buffer, 2 * buffer.length);
    }
    System.arraycopy(buffer, position, buffer, 0, kept);
    position = 0;
    limit = kept + in.readNBytes(buffer, kept, buffer.length - 1 - kept);
    ended = limit < buffer.length - 1;
    buffer[limit] = '\n';
  }
}
