package dev.modelberth.openai;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatCatalog;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ChatException.Reason;
import dev.modelberth.internal.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Answers OpenAI's {@code /v1/chat/completions} and {@code /v1/models} from a catalog of chats, on
 * a host's own server. Thread-safe. It has no threads, so there is nothing to close.
 *
 * <pre>{@code
 * OpenAiHandler handler = OpenAiHandler.builder(berth.catalog()).apiKey(key).build();
 * }</pre>
 */
public final class OpenAiHandler {
  private static final Logger LOG = LoggerFactory.getLogger(OpenAiHandler.class);
  private static final Pattern PATH =
      Pattern.compile("/v1/(chat/completions|models|models/([^/]+))/?$");
  private static final String BEARER = "Bearer ";

  private final ChatCatalog catalog;
  private final byte @Nullable [] apiKey;
  private final int maxBodyBytes;
  private final long started = Instant.now().getEpochSecond();

  private OpenAiHandler(Builder builder) {
    catalog = builder.catalog;
    apiKey = builder.apiKey;
    maxBodyBytes = builder.maxBodyBytes;
  }

  public static Builder builder(ChatCatalog catalog) {
    return new Builder(catalog);
  }

  /**
   * Answers a request on this thread. A stream's generation ends when a write fails. A server that
   * can tell sooner that the client has left should interrupt the thread, which ends any
   * generation.
   *
   * @throws IOException if the request could not be read, or the client has left
   */
  public void handle(Exchange exchange) throws IOException {
    Response response = new Response(exchange);
    try {
      authorize(exchange);
      dispatch(exchange, response);
    } catch (ApiError e) {
      response.fail(e);
    } catch (IllegalArgumentException e) {
      response.fail(ApiError.invalid(null, String.valueOf(e.getMessage())));
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    } catch (RuntimeException e) {
      LOG.warn("Could not answer {} {}", exchange.method(), exchange.path(), e);
      response.fail(
          new ApiError(500, "internal_error", null, "The host failed. Its log has the cause."));
    }
  }

  private void authorize(Exchange exchange) {
    byte[] given =
        exchange
            .header("Authorization")
            .filter(value -> value.regionMatches(true, 0, BEARER, 0, BEARER.length()))
            .map(value -> value.substring(BEARER.length()).strip())
            .orElse("")
            .getBytes(UTF_8);
    if (apiKey != null && !MessageDigest.isEqual(given, apiKey)) {
      throw new ApiError(
          401,
          "invalid_api_key",
          null,
          "The API key is missing or wrong. Send it as a bearer token.");
    }
  }

  private void dispatch(Exchange exchange, Response response) throws IOException {
    Matcher path = PATH.matcher(exchange.path());
    if (!path.find()) {
      throw new ApiError(
          404,
          "unknown_url",
          null,
          "There is nothing at " + exchange.path() + ". Use /v1/chat/completions or /v1/models.");
    }
    String method = path.group(1).startsWith("chat") ? "POST" : "GET";
    if (!exchange.method().equals(method)) {
      response.json(
          405,
          Map.of("Allow", method),
          new ApiError(405, "method_not_allowed", null, "Use " + method + " here.").toJson());
    } else if (method.equals("POST")) {
      complete(CompletionCall.parse(body(exchange)), response);
    } else if (path.group(2) != null) {
      response.json(200, Map.of(), model(chat(path.group(2)).name()));
    } else {
      ObjectNode list = Json.object().put("object", "list");
      list.putArray("data").addAll(catalog.names().stream().map(this::model).toList());
      response.json(200, Map.of(), list);
    }
  }

  private byte[] body(Exchange exchange) throws IOException {
    InputStream in = exchange.body();
    byte[] body = in.readNBytes(maxBodyBytes);
    if (in.read() >= 0) {
      throw new ApiError(
          413,
          "request_too_large",
          null,
          "The body is larger than the limit of " + maxBodyBytes + " bytes.");
    }
    return body;
  }

  private void complete(CompletionCall call, Response response) throws IOException {
    try {
      new Completion(call, response).from(chat(call.model()));
    } catch (ChatException e) {
      LOG.atLevel(
              e.reason() == Reason.SERVER || e.reason() == Reason.NO_MEMBER
                  ? Level.WARN
                  : Level.DEBUG)
          .log("No reply from {}: {}", call.model(), e.getMessage());
      throw ApiError.of(call.model(), e);
    }
  }

  private Chat chat(String name) {
    return catalog
        .find(name)
        .orElseThrow(
            () ->
                new ApiError(
                    404,
                    "model_not_found",
                    "model",
                    "No route or deployed model is named " + name + ". /v1/models lists them."));
  }

  private ObjectNode model(String name) {
    return Json.object()
        .put("id", name)
        .put("object", "model")
        .put("created", started)
        .put("owned_by", "modelberth");
  }

  /** Builds an {@link OpenAiHandler}. */
  public static final class Builder {
    private final ChatCatalog catalog;
    private byte @Nullable [] apiKey;
    private int maxBodyBytes = 1 << 20;

    private Builder(ChatCatalog catalog) {
      this.catalog = requireNonNull(catalog);
    }

    /**
     * The bearer token that every request must have. Without one, keep the server on loopback or
     * behind the host's own checks.
     */
    public Builder apiKey(String key) {
      if (key.isBlank()) {
        throw new IllegalArgumentException("An API key can't be blank.");
      }
      this.apiKey = key.strip().getBytes(UTF_8);
      return this;
    }

    /** A larger body gets a 413. Default: 1 MiB. */
    public Builder maxBodyBytes(int bytes) {
      if (bytes < 1) {
        throw new IllegalArgumentException("maxBodyBytes must be at least 1, not " + bytes + ".");
      }
      this.maxBodyBytes = bytes;
      return this;
    }

    public OpenAiHandler build() {
      return new OpenAiHandler(this);
    }
  }
}
