package dev.modelberth.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.TinyModels;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What lies between a host and the Hub's files: proxies, tokens and signed addresses. */
class HubAccessTest {
  private static final String REPOSITORY = "acme/pony";
  private static final String WEIGHTS = "model.safetensors";

  @TempDir Path folder;
  @AutoClose final LoopbackHub hub = LoopbackHub.start();

  @BeforeEach
  void serveAModel() {
    hub.serve(REPOSITORY, TinyModels.llama(folder));
  }

  /** The Hub signs for any range if it was asked for none. The other server never does. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void addressesThatAreSignedForOneRangeWasteFewRequests(boolean likeTheHub) throws IOException {
    AtomicInteger resolved = new AtomicInteger();
    AtomicInteger refused = new AtomicInteger();
    hub.fault(
        exchange -> {
          String range = Objects.toString(exchange.getRequestHeaders().getFirst("Range"), "any");
          String signed = exchange.getRequestURI().getQuery();
          if (!exchange.getRequestURI().getPath().endsWith(WEIGHTS)) {
            return false;
          } else if (signed == null) {
            resolved.incrementAndGet();
            exchange.getResponseHeaders().set("Location", "?" + range);
            return answer(exchange, 302);
          }
          boolean valid = signed.equals(range) || (likeTheHub && signed.equals("any"));
          return !valid && refused.incrementAndGet() > 0 && answer(exchange, 403);
        });
    byte[] file = Files.readAllBytes(folder.resolve(WEIGHTS));

    try (HubSource source = hub.source()) {
      ModelSnapshot snapshot = source.resolve(REPOSITORY);
      IntStream.range(0, 200)
          .forEach(
              i ->
                  assertThat(snapshot.read(WEIGHTS, i * 100L, 100))
                      .isEqualTo(Arrays.copyOfRange(file, i * 100, i * 100 + 100)));
    }

    assertThat(refused).hasValue(likeTheHub ? 1 : 2);
    assertThat(resolved).hasValue(likeTheHub ? 2 : 201);
  }

  @ParameterizedTest
  @CsvSource({
    "RepoNotFound, 'User Access Token \"ci\" is expired'",
    "RepoNotFound, Invalid credentials in Authorization header",
    "GatedRepo, Access to model acme/pony is restricted",
    "'', ''"
  })
  void aRefusedTokenIsNamedByWhereItWasRead(String code, String message, @TempDir Path home)
      throws IOException {
    Path file = Files.writeString(home.resolve("token"), "hf_made_up");
    hub.fault(
        exchange -> {
          exchange.getResponseHeaders().set("X-Error-Message", message);
          LoopbackHub.refuse(exchange, 401, code);
          return true;
        });

    Map.of(
            "HF_TOKEN",
            Map.of("HF_TOKEN", "hf_made_up"),
            file.toString(),
            Map.of("HF_HOME", home.toString()))
        .forEach(
            (origin, variables) ->
                assertThatThrownBy(() -> resolve(hub.url(), variables))
                    .isInstanceOf(ModelAccessException.class)
                    .hasMessageContainingAll("refused the token from " + origin, message)
                    .hasMessageNotContaining("hf_made_up"));
  }

  /** The stand-in Hub plays the proxy, and nothing listens at the endpoint itself. */
  @Test
  void requestsGoThroughTheProxyWithItsPassword() {
    List<String> seen = new CopyOnWriteArrayList<>();
    hub.fault(
        exchange ->
            !seen.add(
                exchange.getRequestURI().getAuthority()
                    + " "
                    + exchange.getRequestHeaders().getFirst("Proxy-Authorization")));

    resolve(
        "http://127.0.0.1:1",
        Map.of("HTTP_PROXY", hub.url().replace("//", "//Aladdin:open%20sesame@")));

    // The example of RFC 7617.
    assertThat(seen).containsOnly("127.0.0.1:1 Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==");
  }

  @Test
  void httpsIsTunnelledAndTheProxyNeverSeesTheToken() throws Exception {
    try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Map<String, String> variables =
          Map.of(
              "HTTPS_PROXY",
              "Aladdin:open%20sesame@127.0.0.1:" + proxy.getLocalPort(),
              "HF_TOKEN",
              "hf_made_up");
      CompletableFuture<Void> call =
          CompletableFuture.runAsync(() -> resolve("https://127.0.0.1:1", variables));

      try (Socket tunnel = proxy.accept()) {
        BufferedReader lines =
            new BufferedReader(
                new InputStreamReader(tunnel.getInputStream(), StandardCharsets.UTF_8));
        assertThat(lines.lines().takeWhile(line -> !line.isEmpty()).toList())
            .contains(
                "CONNECT 127.0.0.1:1 HTTP/1.1",
                "Proxy-Authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==")
            .noneMatch(line -> line.contains("hf_made_up"));
      }
      assertThatThrownBy(call::join).hasCauseInstanceOf(ModelReadException.class);
    }
  }

  /** As httpx, the Hub's own client, decides. Nothing is sent. */
  @ParameterizedTest
  @CsvSource({
    "'', https://hub.test, true",
    "*, https://hub.test, false",
    "'other.test, HUB.test', https://hub.test, false",
    "hub.test, https://cdn.hub.test, false",
    "hub.test, https://myhub.test, true",
    ".hub.test, https://hub.test, true",
    ".hub.test, https://cdn.hub.test, false",
    "hub.test:8443, https://hub.test:8443, false",
    "hub.test:8443, https://hub.test, true",
    "127.0.0.1, https://127.0.0.1:9, false",
    "::1, https://[::1]:9, false"
  })
  void noProxyExemptsHosts(String exempt, URI url, boolean proxied) {
    HubProxies proxies = new HubProxies(Map.of("ALL_PROXY", "127.0.0.1:3128", "NO_PROXY", exempt));

    assertThat(proxies.select(url).get(0).type() == Proxy.Type.HTTP).isEqualTo(proxied);
  }

  @Test
  void lowerCaseWinsAndEachSchemeHasItsOwn() {
    HubProxies proxies =
        new HubProxies(Map.of("HTTPS_PROXY", "127.0.0.1:1", "https_proxy", "127.0.0.1:2"));

    assertThat(proxies.select(URI.create("https://hub.test")).toString()).contains(":2");
    assertThat(proxies.select(URI.create("http://hub.test"))).containsExactly(Proxy.NO_PROXY);
  }

  @Test
  void aSocksProxyIsGreetedInItsOwnProtocol() throws Exception {
    try (ServerSocket proxy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Map<String, String> variables =
          Map.of("ALL_PROXY", "socks5h://127.0.0.1:" + proxy.getLocalPort());
      CompletableFuture<Void> call =
          CompletableFuture.runAsync(() -> resolve(hub.url(), variables));

      try (Socket greeting = proxy.accept()) {
        assertThat(greeting.getInputStream().read()).as("the version").isEqualTo(5);
      }
      assertThatThrownBy(call::join).hasCauseInstanceOf(ModelReadException.class);
    }
  }

  @Test
  void aProxyOfAnotherKindIsRefusedWithoutItsPassword() {
    assertThatThrownBy(
            () -> resolve(hub.url(), Map.of("ALL_PROXY", "https://me:secret@127.0.0.1:1")))
        .hasMessageContaining("ALL_PROXY must be like http://")
        .hasMessageNotContaining("secret");
  }

  private static void resolve(String endpoint, Map<String, String> variables) {
    try (HubSource source =
        HubSource.builder()
            .endpoint(endpoint)
            .environment(variables)
            .attempts(1, Duration.ZERO)
            .build()) {
      source.resolve(REPOSITORY);
    }
  }

  private static boolean answer(HttpExchange exchange, int status) throws IOException {
    exchange.sendResponseHeaders(status, -1);
    return true;
  }
}
