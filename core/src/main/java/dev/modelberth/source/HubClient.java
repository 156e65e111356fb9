package dev.modelberth.source;

import dev.modelberth.inference.internal.HttpClients;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/** Requests to one Hub. It follows redirects itself, to decide who sees the token. */
final class HubClient {
  private static final int MAX_REDIRECTS = 10;

  private final HttpUrl endpoint;
  private final @Nullable HubToken token;
  private final OkHttpClient http;
  private final boolean ownsConnections;
  private final HubRetries retries;
  private volatile boolean closed;

  HubClient(
      HttpUrl endpoint,
      @Nullable HubToken token,
      HubProxies proxies,
      @Nullable OkHttpClient hosts,
      Duration stallTimeout,
      HubRetries retries) {
    this.endpoint = endpoint;
    this.token = token;
    this.ownsConnections = hosts == null;
    this.retries = retries;
    this.http =
        (hosts == null ? proxies.applyTo(HttpClients.builder()) : hosts.newBuilder())
            .followRedirects(false)
            .callTimeout(Duration.ZERO)
            .readTimeout(stallTimeout)
            .build();
  }

  /** The endpoint for messages, without any user name or password. */
  String host() {
    boolean usualPort = endpoint.port() == HttpUrl.defaultPort(endpoint.scheme());
    return usualPort ? endpoint.host() : endpoint.host() + ":" + endpoint.port();
  }

  URI endpoint() {
    return endpoint.newBuilder().username("").password("").build().uri();
  }

  Optional<HubToken> token() {
    return Optional.ofNullable(token);
  }

  /** Such as /api/models/{repository}/tree/{commit}. */
  HttpUrl.Builder api(String repository, String operation, String revision) {
    return endpoint
        .newBuilder()
        .addPathSegments("api/models/" + repository + "/" + operation)
        .addPathSegment(revision);
  }

  HttpUrl file(String repository, String revision, String name) {
    return endpoint
        .newBuilder()
        .addPathSegments(repository + "/resolve")
        .addPathSegment(revision)
        .addPathSegment(name)
        .build();
  }

  boolean isOwn(HttpUrl url) {
    return url.scheme().equals(endpoint.scheme())
        && url.host().equals(endpoint.host())
        && url.port() == endpoint.port();
  }

  <T> T retrying(HubRetries.Attempt<T> attempt) throws IOException {
    return retries.run(attempt);
  }

  /**
   * Sends a request once, and returns the answer at the end of its redirects, whatever the status.
   * A HEAD stops at a redirect that describes the file, since the next host's tags mean less.
   */
  Response send(Request first) throws IOException {
    return send(first, next -> false);
  }

  /** The same, but returns a redirect to an address that is known to be the last. */
  Response send(Request first, Predicate<HttpUrl> isLast) throws IOException {
    Request request = first;
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      requireOpen();
      Request.Builder sent = request.newBuilder().header("User-Agent", "modelberth");
      if (token != null && isOwn(request.url())) {
        sent.header("Authorization", "Bearer " + token.secret());
      }
      Response response = http.newCall(sent.build()).execute();
      String location = response.isRedirect() ? response.header("Location") : null;
      HttpUrl next = location == null ? null : request.url().resolve(location);
      boolean described = first.method().equals("HEAD") && response.header("X-Linked-Size") != null;
      if (next == null || described || isLast.test(next)) {
        return response;
      }
      response.close();
      request = first.newBuilder().url(next).build();
    }
    throw new ModelReadException(
        "%s redirected %s more than %d times."
            .formatted(host(), first.url().encodedPath(), MAX_REDIRECTS));
  }

  void requireOpen() {
    if (closed) {
      throw new IllegalStateException("The Hub source is closed.");
    }
  }

  void close() {
    closed = true;
    if (ownsConnections) {
      HttpClients.close(http);
    }
  }
}
