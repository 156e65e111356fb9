package dev.modelberth.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.Route;
import org.jspecify.annotations.Nullable;

/**
 * The proxies that {@code HTTPS_PROXY}, {@code HTTP_PROXY}, {@code ALL_PROXY} and {@code NO_PROXY}
 * name, by the rules of the Hub's Python client. A name in lower case wins.
 */
final class HubProxies extends ProxySelector {
  static final HubProxies NONE = new HubProxies(Map.of());

  private static final String AUTHORIZATION = "Proxy-Authorization";

  private record Setting(Proxy.Type type, HttpUrl url) {
    Proxy proxy() {
      return new Proxy(
          type,
          type == Proxy.Type.HTTP
              ? InetSocketAddress.createUnresolved(url.host(), url.port())
              : new InetSocketAddress(url.host(), url.port()));
    }
  }

  private final Map<String, String> variables;

  HubProxies(Map<String, String> variables) {
    this.variables = Map.copyOf(variables);
  }

  /** Where no variable is set, the JVM's own proxy settings stay in force. */
  OkHttpClient.Builder applyTo(OkHttpClient.Builder client) {
    if (List.of("https", "http", "all").stream().allMatch(scheme -> variable(scheme).isEmpty())) {
      return client;
    }
    return client
        .proxySelector(this)
        .proxyAuthenticator(this::signIn)
        .addNetworkInterceptor(this::signInUntunnelled);
  }

  @Override
  public List<Proxy> select(URI uri) {
    return List.of(
        proxyFor(HttpUrl.get(uri.toString())).map(Setting::proxy).orElse(Proxy.NO_PROXY));
  }

  @Override
  public void connectFailed(URI uri, SocketAddress proxy, IOException failure) {}

  private Optional<Setting> proxyFor(HttpUrl url) {
    if (Arrays.stream(variable("no").orElse("").split(",", -1))
        .anyMatch(entry -> exempts(entry.strip().toLowerCase(Locale.ROOT), url))) {
      return Optional.empty();
    }
    String name = variable(url.scheme()).isPresent() ? url.scheme() : "all";
    return variable(name).map(value -> parse(name, value));
  }

  /**
   * {@code acme.com} is that host and those under it, and {@code .acme.com} only those under it.
   */
  private static boolean exempts(String entry, HttpUrl url) {
    String pattern =
        entry
            .replaceFirst("^" + url.scheme() + "://", "")
            .replaceFirst(":" + url.port() + "$", "")
            .replaceAll("[\\[\\]]", "");
    return pattern.equals("*")
        || url.host().equals(pattern)
        || url.host().endsWith(pattern.startsWith(".") ? pattern : "." + pattern);
  }

  private static Setting parse(String scheme, String value) {
    boolean socks = value.startsWith("socks5");
    HttpUrl url = HttpUrl.parse("http://" + value.replaceFirst("^(http|socks5h?)://", ""));
    if (url == null || url.pathSize() > 1 || (socks && !url.username().isEmpty())) {
      // The value may hold a password.
      throw new ModelReadException(
          "%s_PROXY must be like http://user:password@proxy:3128 or socks5://proxy:1080. For another kind, give the Hub source a client of your own."
              .formatted(scheme.toUpperCase(Locale.ROOT)));
    }
    return new Setting(socks ? Proxy.Type.SOCKS : Proxy.Type.HTTP, url);
  }

  /** OkHttp asks before it opens a tunnel, and again if the proxy refuses. */
  private @Nullable Request signIn(@Nullable Route route, Response challenge) {
    Request request = challenge.request();
    boolean isFirstTry = request.url().isHttps() && request.header(AUTHORIZATION) == null;
    return isFirstTry ? signed(request).orElse(null) : null;
  }

  private Response signInUntunnelled(Interceptor.Chain chain) throws IOException {
    Request request = chain.request();
    return chain.proceed(request.isHttps() ? request : signed(request).orElse(request));
  }

  private Optional<Request> signed(Request request) {
    return proxyFor(request.url())
        .map(Setting::url)
        .filter(proxy -> !proxy.username().isEmpty())
        .map(proxy -> Credentials.basic(proxy.username(), proxy.password(), UTF_8))
        .map(password -> request.newBuilder().header(AUTHORIZATION, password).build());
  }

  private Optional<String> variable(String prefix) {
    String name = prefix + "_proxy";
    return Optional.ofNullable(
            variables.getOrDefault(name, variables.get(name.toUpperCase(Locale.ROOT))))
        .map(String::strip)
        .filter(value -> !value.isEmpty());
  }
}
