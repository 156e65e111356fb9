package dev.modelberth.inference.internal;

import java.io.IOException;
import okio.Buffer;
import okio.BufferedSource;
import okio.ByteString;

/**
 * Splits server-sent events, as the HTML standard defines them. It works on bytes and whole lines,
 * so it does not matter where the network cuts the stream.
 */
final class EventStream {
  static final int MAX_EVENT_BYTES = 1 << 20;
  private static final ByteString LINE_ENDS = ByteString.encodeUtf8("\r\n");
  private static final ByteString DATA = ByteString.encodeUtf8("data:");
  private static final ByteString EVENT = ByteString.encodeUtf8("event:");
  private static final ByteString ERROR = ByteString.encodeUtf8("error:");

  private final BufferedSource source;
  private final Buffer data = new Buffer();
  private boolean afterReturn;
  private boolean error;
  private boolean cut;

  EventStream(BufferedSource source) {
    this.source = source;
  }

  /** Moves to the next event that has data or is an error. Returns false at the end. */
  boolean next() throws IOException {
    data.clear();
    error = false;
    for (long length = lineLength(); length >= 0; length = lineLength()) {
      readField(length);
      afterReturn = source.readByte() == '\r';
      if (length == 0 && (data.size() > 0 || error)) {
        return true;
      }
    }
    readField(source.getBuffer().size());
    cut = true;
    return data.size() > 0 || error;
  }

  byte[] data() {
    return data.readByteArray();
  }

  boolean isError() {
    return error;
  }

  /** Whether the stream ended before this event's blank line. */
  boolean isCut() {
    return cut;
  }

  private void readField(long length) throws IOException {
    Buffer line = source.getBuffer();
    boolean isError = line.rangeEquals(0, ERROR); // How older llama-servers send one.
    if (isError || line.rangeEquals(0, DATA)) {
      error |= isError;
      int name = (isError ? ERROR : DATA).size();
      int start = length > name && line.getByte(name) == ' ' ? name + 1 : name;
      line.skip(start);
      if (data.size() > 0) {
        data.writeByte('\n');
      }
      data.write(line, length - start);
    } else if (line.rangeEquals(0, EVENT)) {
      error |= line.readUtf8(length).substring(EVENT.size()).strip().equals("error");
    } else {
      line.skip(length);
    }
  }

  /** Buffers a line and returns its length, or -1 if the stream ends first. */
  private long lineLength() throws IOException {
    Buffer buffer = source.getBuffer();
    if (afterReturn && source.request(1) && buffer.getByte(0) == '\n') {
      buffer.skip(1);
    }
    afterReturn = false;
    for (long searched = 0; source.request(searched + 1); searched = buffer.size()) {
      long end = buffer.indexOfElement(LINE_ENDS, searched);
      if (data.size() + (end < 0 ? buffer.size() : end) > MAX_EVENT_BYTES) {
        throw LimitedSource.tooLarge("an event", MAX_EVENT_BYTES);
      }
      if (end >= 0) {
        return end;
      }
    }
    return -1;
  }
}
