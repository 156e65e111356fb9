package dev.modelberth.openai;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.chat.ChatException;
import dev.modelberth.internal.Json;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A refusal or failure, in the form that OpenAI's clients raise. */
final class ApiError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int status;
  private final String code;
  private final @Nullable String param;

  ApiError(int status, String code, @Nullable String param, String message) {
    super(message, null, false, false);
    this.status = status;
    this.code = code;
    this.param = param;
  }

  static ApiError invalid(@Nullable String param, String message) {
    return new ApiError(400, "invalid_value", param, message);
  }

  static ApiError unsupported(String param, String what) {
    return new ApiError(
        400, "unsupported_parameter", param, "This endpoint does not support " + what + ".");
  }

  /** A server's own words can hold its address, so they go to the log and not to the client. */
  static ApiError of(String model, ChatException failure) {
    String code = failure.reason().name().toLowerCase(Locale.ROOT);
    String message = String.valueOf(failure.getMessage());
    return switch (failure.reason()) {
      case DEADLINE -> new ApiError(504, code, null, message);
      case BUSY -> new ApiError(429, code, null, message);
      case SERVER, NO_MEMBER ->
          new ApiError(
              502,
              code,
              null,
              "The server behind " + model + " failed. The host's log has the cause.");
      case BREAKER_OPEN, INTERRUPTED, CLOSED -> new ApiError(503, code, null, message);
    };
  }

  int status() {
    return status;
  }

  Map<String, String> headers() {
    return switch (status) {
      case 401 -> Map.of("WWW-Authenticate", "Bearer");
      // Clients retry twice by default, and would so wait for three deadlines.
      case 504 -> Map.of("x-should-retry", "false");
      default -> Map.of();
    };
  }

  ObjectNode toJson() {
    ObjectNode body = Json.object();
    body.putObject("error")
        .put("message", getMessage())
        .put(
            "type",
            status >= 500
                ? "server_error"
                : status == 429 ? "rate_limit_error" : "invalid_request_error")
        .put("param", param)
        .put("code", code);
    return body;
  }
}
