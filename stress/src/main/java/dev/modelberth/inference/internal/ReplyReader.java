package dev.modelberth.inference.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import dev.modelberth.inference.InferenceException.Reason;
import java.io.IOException;
import java.io.InterruptedIOException;
import okio.BufferedSource;
import okio.ByteString;

/** Reads the body of a 200 to its end, and decides whether it is a whole reply. */
public final class ReplyReader {
  private static final ByteString BOM = ByteString.decodeHex("efbbbf");

  private ReplyReader() {}

  /** Reads a stream if one was asked for, unless the server sent one JSON object instead. */
  public static void read(BufferedSource body, boolean stream, Reply reply) throws IOException {
    if (body.rangeEquals(0, BOM)) {
      body.skip(BOM.size());
    }
    if (stream && !(body.request(1) && body.getBuffer().getByte(0) == '{')) {
      readEvents(body, reply);
    } else {
      try (JsonParser json = Json.FACTORY.createParser(body.inputStream())) {
        new ReplyParser(json, reply, 0, true).parse();
      }
    }
    reply.requireAllCandidates();
  }

  private static void readEvents(BufferedSource body, Reply reply) throws IOException {
    EventStream events = new EventStream(body);
    while (next(events, body, reply)) {
      long arrivedAt = System.nanoTime();
      byte[] data = events.data();
      if (events.isError()) {
        throw ServerErrors.insideSuccess(ServerErrors.message(new String(data, UTF_8)));
      }
      if (data[0] == '[' && new String(data, UTF_8).strip().equals("[DONE]")) {
        return;
      }
      try (JsonParser json = Json.FACTORY.createParser(data)) {
        new ReplyParser(json, reply, arrivedAt, false).parse();
      } catch (JsonProcessingException e) {
        throw events.isCut() ? stopped(reply) : e;
      }
    }
    if (!reply.isFinished()) {
      throw stopped(reply);
    }
  }

  /** Only text moves the stall deadline. A read timeout would be reset by pings too. */
  private static boolean next(EventStream events, BufferedSource body, Reply reply)
      throws IOException {
    if (reply.stallNanos == 0 || reply.pieces() == 0) {
      return events.next();
    }
    long deadline = reply.lastTextAt() + reply.stallNanos;
    body.timeout().deadlineNanoTime(deadline);
    try {
      return events.next();
    } catch (InterruptedIOException e) {
      if (System.nanoTime() - deadline < 0) {
        throw e;
      }
      throw new BadReplyException(
          Reason.TIMEOUT, "stalled: it sent no text for " + reply.stallNanos / 1_000_000 + " ms");
    } finally {
      body.timeout().clearDeadline();
    }
  }

  private static BadReplyException stopped(Reply reply) {
    return new BadReplyException(
        Reason.DISCONNECTED, "ended its stream early, after " + reply.pieces() + " pieces of text");
  }
}
