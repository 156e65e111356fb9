package dev.modelberth.inference.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.InferenceException.Reason;
import dev.modelberth.internal.base.Durations;
import java.io.CharConversionException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLPeerUnverifiedException;
import okhttp3.Call;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okio.BufferedSink;
import okio.BufferedSource;
import okio.Okio;
import org.jspecify.annotations.Nullable;

/**
 * Sends each request exactly once, on the caller's thread, within a deadline and a size limit.
 * Every failure is an {@link InferenceException}. Thread-safe.
 */
public final class Transport implements AutoCloseable {
  public static final int MAX_REPLY_BYTES = 16 << 20;
  private static final MediaType JSON = MediaType.get("application/json");
  private static final Duration LONGEST_TIMEOUT = Duration.ofDays(365);

  private final ConnectionGuard guard = new ConnectionGuard();

  /** OkHttp forgets a call once its headers have come, though its body may take minutes. */
  private final Set<Call> calls = ConcurrentHashMap.newKeySet();

  private final OkHttpClient client;
  private final Credentials credentials;
  private final long maxReplyBytes;
  private volatile boolean closed;

  /** Reads the body of a successful response. */
  @FunctionalInterface
  public interface BodyReader<T> {
    T read(BufferedSource body) throws IOException;
  }

  public Transport(Credentials credentials) {
    this(credentials, MAX_REPLY_BYTES, UnaryOperator.identity());
  }

  public Transport(
      Credentials credentials, long maxReplyBytes, UnaryOperator<OkHttpClient.Builder> setUp) {
    this.client = setUp.apply(HttpClients.builder(guard)).build();
    this.credentials = credentials;
    this.maxReplyBytes = maxReplyBytes;
  }

  /** Looks up the endpoint's credential now, and throws if it is not set. */
  public Route route(Endpoint endpoint, URI address) {
    return new Route(endpoint, address, credentials);
  }

  /** Posts to a path such as {@code /v1/embeddings}, under the endpoint's prefix. */
  public JsonNode postJson(Endpoint endpoint, String path, JsonNode body, Duration timeout) {
    byte[] bytes = body.toString().getBytes(UTF_8);
    return send(route(endpoint, endpoint.resolve(path)), bytes, timeout, Transport::readJson);
  }

  public JsonNode getJson(Endpoint endpoint, String path, Duration timeout) {
    return send(route(endpoint, endpoint.resolve(path)), null, timeout, Transport::readJson);
  }

  /** Posts the body, or gets if there is none. */
  public <T> T send(Route route, byte @Nullable [] body, Duration timeout, BodyReader<T> reader) {
    Request.Builder request = new Request.Builder().url(route.url).headers(route.headers);
    Call call = client.newCall(body == null ? request.build() : request.post(once(body)).build());
    long nanos =
        timeout.compareTo(LONGEST_TIMEOUT) > 0 ? LONGEST_TIMEOUT.toNanos() : timeout.toNanos();
    call.timeout().timeout(Math.max(1, nanos), TimeUnit.NANOSECONDS);
    calls.add(call);
    if (closed) {
      call.cancel();
    }
    long start = System.nanoTime();
    try (Response response = call.execute()) {
      if (!response.isSuccessful()) {
        throw ServerErrors.ofStatus(response);
      }
      try {
        return reader.read(Okio.buffer(new LimitedSource(response.body().source(), maxReplyBytes)));
      } catch (IOException | RuntimeException e) {
        call.cancel(); // Closing alone would go on reading for 100 ms.
        throw e;
      }
    } catch (IOException e) {
      throw failure(route, e, System.nanoTime() - start >= nanos ? timeout : null);
    } finally {
      calls.remove(call);
    }
  }

  /** How many connections have carried a request. */
  public long connectionsOpened() {
    return guard.opened();
  }

  @Override
  public void close() {
    closed = true;
    calls.forEach(Call::cancel);
    HttpClients.close(client);
  }

  /** Reads a body that is one JSON value, and not an error. */
  public static JsonNode readJson(BufferedSource body) throws IOException {
    try (JsonParser parser = Json.FACTORY.createParser(body.inputStream())) {
      JsonNode node = Json.tree(parser);
      if (node.isMissingNode() || parser.nextToken() != null) {
        throw new BadReplyException(Reason.MALFORMED, "did not answer with one JSON value");
      }
      if (node.hasNonNull("error") || node.path("object").asText().equals("error")) {
        throw ServerErrors.insideSuccess(ServerErrors.message(node));
      }
      return node;
    }
  }

  private InferenceException failure(Route route, IOException e, @Nullable Duration missed) {
    String detail = Objects.requireNonNullElse(e.getMessage(), e.getClass().getSimpleName());
    if (closed || Thread.currentThread().isInterrupted()) {
      return new InferenceException(
          Reason.CANCELLED, "The call to " + route.url + " was cancelled.");
    } else if (e instanceof BadReplyException bad) {
      return new InferenceException(bad.reason, route.sentence(detail), bad.status, null);
    } else if (missed != null) {

      return new InferenceException(
          Reason.TIMEOUT,
          route.sentence("did not finish its reply in " + Durations.format(missed)));
    } else if (e instanceof JsonProcessingException || e instanceof CharConversionException) {
      String reason = e instanceof JsonProcessingException json ? Json.reason(json) : detail;
      return new InferenceException(Reason.MALFORMED, route.sentence("sent bad JSON: " + reason));
    } else if (neverConnected(e)) {
      String reason = e.getCause() instanceof ConnectException cause ? cause.getMessage() : detail;
      return new InferenceException(
          Reason.UNREACHABLE, route.sentence("can't be reached: " + reason), 0, e);
    } else if (e instanceof EOFException || e.getCause() instanceof EOFException) {
      return new InferenceException(
          Reason.DISCONNECTED, route.sentence("hung up before its reply ended"), 0, e);
    }
    return new InferenceException(
        Reason.DISCONNECTED, route.sentence("broke the connection: " + detail), 0, e);
  }

  private static boolean neverConnected(IOException e) {
    return e instanceof ConnectException
        || e instanceof UnknownHostException
        || e instanceof NoRouteToHostException
        || e instanceof SSLHandshakeException
        || e instanceof SSLPeerUnverifiedException
        || e instanceof InterruptedIOException; // Connecting has the only other timer.
  }

  /** Even with retries off, OkHttp sends any other body again after a 503 with Retry-After: 0. */
  private static RequestBody once(byte[] bytes) {
    return new RequestBody() {
      @Override
      public MediaType contentType() {
        return JSON;
      }

      @Override
      public long contentLength() {
        return bytes.length;
      }

      @Override
      public boolean isOneShot() {
        return true;
      }

      @Override
      public void writeTo(BufferedSink sink) throws IOException {
        sink.write(bytes);
      }
    };
  }
}
