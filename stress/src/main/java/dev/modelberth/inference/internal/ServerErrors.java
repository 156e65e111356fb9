package dev.modelberth.inference.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.inference.InferenceException.Reason;
import java.io.IOException;
import java.util.List;
import okhttp3.Response;

/** Finds the message in the shapes of error that vLLM, llama-server, KServe and proxies send. */
final class ServerErrors {
  private static final int MAX_BODY_BYTES = 16 * 1024;

  private ServerErrors() {}

  static BadReplyException ofStatus(Response response) {
    int status = response.code();
    Reason reason =
        switch (status) {
          case 401, 403 -> Reason.UNAUTHORIZED;
          case 429, 503 -> Reason.OVERLOADED;
          default -> status < 500 ? Reason.REJECTED : Reason.SERVER_ERROR;
        };
    String detail =
        response.isRedirect()
            ? "a redirect to " + response.header("Location") + ", which is not followed"
            : message(body(response));
    return new BadReplyException(
        reason, "answered " + status + (detail.isBlank() ? "" : ": " + detail), status);
  }

  static BadReplyException insideSuccess(String message) {
    return new BadReplyException(Reason.SERVER_ERROR, "answered 200 with an error: " + message);
  }

  static String message(String body) {
    try (JsonParser parser = Json.FACTORY.createParser(body)) {
      return message(Json.tree(parser));
    } catch (IOException notJson) {
      return body.replaceAll("<[^<>]*+>", " ");
    }
  }

  static String message(JsonNode error) {
    for (String key : List.of("error", "message", "detail")) {
      if (error.hasNonNull(key)) {
        return message(error.path(key));
      }
    }
    return error.isContainerNode() ? error.toString() : error.asText();
  }

  private static String body(Response response) {
    try {
      return response.peekBody(MAX_BODY_BYTES).string();
    } catch (IOException e) {
      return ""; // The status is the failure.
    }
  }
}
