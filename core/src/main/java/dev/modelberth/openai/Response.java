package dev.modelberth.openai;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes one response, as JSON or as events. A stream starts with its first event, so that an
 * earlier failure has a status.
 */
final class Response {
  private final Exchange exchange;
  private @Nullable OutputStream events;

  Response(Exchange exchange) {
    this.exchange = exchange;
  }

  void json(int status, Map<String, String> headers, JsonNode body) throws IOException {
    byte[] bytes = body.toString().getBytes(UTF_8);
    Map<String, String> all = new HashMap<>(headers);
    all.put("Content-Type", "application/json");
    all.put("Content-Length", Integer.toString(bytes.length));
    try (OutputStream out = exchange.respond(status, all)) {
      out.write(bytes);
    }
  }

  boolean isStreaming() {
    return events != null;
  }

  void event(JsonNode data) throws IOException {
    write(data.toString()).flush();
  }

  /** Ends a stream with these events, and the mark that it is whole. */
  void done(List<JsonNode> last) throws IOException {
    for (JsonNode data : last) {
      write(data.toString());
    }
    write("[DONE]").close();
  }

  /** Clients don't miss the mark of a whole stream, so one that is cut short must say so. */
  void fail(ApiError error) throws IOException {
    if (isStreaming()) {
      write(error.toJson().toString()).close();
    } else {
      json(error.status(), error.headers(), error.toJson());
    }
  }

  private OutputStream write(String data) throws IOException {
    if (events == null) {
      events =
          exchange.respond(
              200,
              Map.of(
                  "Content-Type",
                  "text/event-stream",
                  "Cache-Control",
                  "no-cache",
                  "X-Accel-Buffering",
                  "no"));
    }
    events.write(("data: " + data + "\n\n").getBytes(UTF_8));
    return events;
  }
}
