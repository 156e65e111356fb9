package dev.modelberth.inference;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import dev.modelberth.inference.internal.Transport;
import java.net.InetAddress;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final String PASSWORD = "for-this-test";

  @Test
  void reusesATrustedConnectionUntilTheServerClosesItAndRefusesAnUntrustedOne(@TempDir Path folder)
      throws Exception {
    KeyStore store = selfSigned(folder.resolve("server.p12"));
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(store, PASSWORD.toCharArray());
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    AtomicBoolean hungUp = new AtomicBoolean();
    StandInServer.Script closesAfterTwo =
        x -> {
          x.complete();
          if (x.number == 1) {
            x.hangUp();
            hungUp.set(true);
          }
        };

    try (var server =
            new StandInServer(
                tls.getServerSocketFactory()
                    .createServerSocket(0, 8, InetAddress.getLoopbackAddress()),
                closesAfterTwo);
        var trusting =
            new Transport(
                Credentials.environment(),
                Transport.MAX_REPLY_BYTES,
                client ->
                    client.sslSocketFactory(
                        tls.getSocketFactory(), (X509TrustManager) trust.getTrustManagers()[0]));
        var wary = InferenceClient.create()) {
      Endpoint endpoint = Endpoint.of(server.url().replace("http", "https"), "model");
      trusting.getJson(endpoint, "/1", TIMEOUT);
      trusting.getJson(endpoint, "/2", TIMEOUT);
      await().untilTrue(hungUp);
      trusting.getJson(endpoint, "/3", TIMEOUT);

      assertThat(server.requests()).hasSize(3);
      assertThat(server.connections()).isEqualTo(2);
      assertThatExceptionOfType(InferenceException.class)
          .isThrownBy(() -> wary.models(endpoint, TIMEOUT))
          .matches(e -> e.reason() == InferenceException.Reason.UNREACHABLE)
          .withMessageContaining("certification path");
    }
  }

  private static KeyStore selfSigned(Path file) throws Exception {
    List<String> line = new ArrayList<>();
    line.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    line.addAll(
        List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1"));
    line.addAll(List.of("-storepass", PASSWORD, "-keystore", file.toString()));
    assertThat(new ProcessBuilder(line).start().waitFor()).isZero();
    return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
  }
}
