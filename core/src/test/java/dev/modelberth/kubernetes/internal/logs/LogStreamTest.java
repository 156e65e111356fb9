package dev.modelberth.kubernetes.internal.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.modelberth.kubernetes.internal.client.ApiClient;
import dev.modelberth.kubernetes.internal.client.DaemonHttpClients;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The real client, and a stand-in for the API server that sends what the test tells it to. */
class LogStreamTest {
  private final BlockingQueue<HttpExchange> requests = new LinkedBlockingQueue<>();
  private HttpServer server;
  private KubernetesClient client;

  @BeforeEach
  void connect() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", requests::add);
    server.start();
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getAddress().getPort());
    client =
        new KubernetesClientBuilder()
            .withConfig(config)
            .withHttpClientFactory(new DaemonHttpClients())
            .build();
  }

  @AfterEach
  void close() {
    client.close();
    server.stop(0);
  }

  @Test
  void aStreamThatIsClosedDuringAReadGetsNoSecondReaderAndEndsWithItsNextBytes() throws Exception {
    ApiClient api = ApiClient.of(client, "models", Duration.ofSeconds(5));
    LogStream stream = new LogStream(api, "pony", "main", Optional.empty(), true, () -> {});
    HttpExchange log = requests.take();
    log.sendResponseHeaders(200, 0);
    log.getResponseBody().flush();
    await().until(() -> readers().size() == 1);
    Thread reader = readers().get(0);

    stream.close();

    await().during(Duration.ofMillis(300)).until(() -> readers().equals(List.of(reader)));
    assertThat(reader.isDaemon()).isTrue();
    await().until(() -> !send(log));
    await().until(() -> readers().isEmpty());
  }

  private static boolean send(HttpExchange log) {
    try {
      log.getResponseBody().write("a line\n".getBytes(UTF_8));
      log.getResponseBody().flush();
      return true;
    } catch (IOException hungUp) {
      return false;
    }
  }

  /** The threads that fabric8 has in a response's body. */
  private static List<Thread> readers() {
    return Thread.getAllStackTraces().entrySet().stream()
        .filter(
            thread ->
                Arrays.stream(thread.getValue())
                    .anyMatch(frame -> frame.getClassName().endsWith("OkHttpAsyncBody")))
        .map(thread -> thread.getKey())
        .toList();
  }
}
