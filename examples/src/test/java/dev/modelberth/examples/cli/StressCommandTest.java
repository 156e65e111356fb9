package dev.modelberth.examples.cli;

import static com.github.tomakehurst.wiremock.client.WireMock.aResponse;
import static com.github.tomakehurst.wiremock.client.WireMock.okJson;
import static com.github.tomakehurst.wiremock.client.WireMock.post;
import static com.github.tomakehurst.wiremock.core.WireMockConfiguration.options;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.tomakehurst.wiremock.junit5.WireMockExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The {@code stress} and {@code profile} commands, against a stand-in server. */
class StressCommandTest {
  @RegisterExtension
  static final WireMockExtension SERVER =
      WireMockExtension.newInstance()
          .options(options().dynamicPort().bindAddress("127.0.0.1").containerThreads(40))
          .build();

  @TempDir Path folder;

  @BeforeEach
  void answer() {
    SERVER.stubFor(post("/v1/completions").willReturn(okJson("{\"choices\":[{\"text\":\"Hi\"}]}")));
  }

  @Test
  void sendsWarmUpAndRequestsAndNothingElse() throws Exception {
    Path page = folder.resolve("new/report.html");
    Cli cli = run("stress", "--json --requests 5 --warmup 2 --report " + page);
    JsonNode json = cli.json();

    assertThat(cli.exit()).isZero();
    assertThat(SERVER.getAllServeEvents()).hasSize(7);
    assertThat(json.path("verdict").asText()).isEqualTo("pass");
    assertThat(json.path("requests").asInt()).isEqualTo(5);
    assertThat(json.path("throughput").asDouble()).isPositive();
    assertThat(json.path("latency").fieldNames())
        .toIterable()
        .containsExactly(
            "p5", "p10", "p20", "p30", "p40", "p50", "p60", "p70", "p80", "p90", "p95", "p99",
            "mean");
    assertThat(json.path("ttft").isNull()).isTrue();
    assertThat(Files.readString(page)).contains("Latency distribution");
  }

  @ParameterizedTest
  @CsvSource({
    "--require p90=30s, 0, pass: p90 latency",
    "--require p90=0.001ms, 1, fail: p90 latency",
    "--require p90=30s --confidence 0.95, 3, 'at least 29 samples, not 3'",
  })
  void exitsWithTheVerdict(String options, int exit, String line) {
    Cli cli = run("stress", "--requests 3 " + options);

    assertThat(cli.exit()).isEqualTo(exit);
    assertThat(cli.out()).contains(line);
  }

  @ParameterizedTest
  @CsvSource({
    "stress, --concurrency 2, Give --requests",
    "stress, --requests 2 --duration 1s, not both",
    "stress, --requests 2 --rate 1 --concurrency 1, not both",
    "stress, --requests 0, not 0",
    "stress, --requests 2 --rate NaN, not NaN",
    "stress, --requests 2 --warmup -1, not -1",
    "stress, --requests 2 --timeout 0s, above zero",
    "stress, --requests 2 --require p90=3, not a target",
    "stress, --requests 2 --require p101=3s, at most 100",
    "stress, --requests 2 --confidence 95, such as 0.95",
    "stress, --requests 2 --api-key-env MODELBERTH_NO_SUCH_KEY, is not set",
    "stress, --requests 2 --report ., is a folder",
    "profile, '--concurrency 1,0', not 0",
    "profile, --concurrency 1 --search 4, not both",
    "profile, --require p90=1s, only with --search",
  })
  void refusesBadInputBeforeAnyRequest(String command, String options, String cause) {
    Cli cli = run(command, "--json " + options);

    assertThat(cli.exit()).isEqualTo(2);
    assertThat(cli.json().path("error").asText()).contains(cause);
    assertThat(SERVER.getAllServeEvents()).isEmpty();
  }

  @Test
  void aProfileSendsItsRequestsAtEachStep() {
    Cli cli = run("profile", "--json --concurrency 1,3 --requests 6 --target 1h");

    assertThat(cli.exit()).isZero();
    assertThat(SERVER.getAllServeEvents()).hasSize(12);
    assertThat(cli.json().path("latencies").findValuesAsText("batch_size"))
        .containsExactly("1", "3");
    assertThat(cli.json().path("latencies").path(0).fieldNames())
        .toIterable()
        .containsExactly("batch_size", "throughput", "latency_mean", "latency_p50", "latency_p90");
    assertThat(cli.json().path("throughput_at_target").isNull()).isTrue();
  }

  @Test
  void aProfileOfAFailingServerFailsWithTheServersWords() {
    SERVER.stubFor(
        post("/v1/completions")
            .willReturn(aResponse().withStatus(404).withBody("{\"error\":\"no such model\"}")));
    Cli cli = run("profile", "--requests 2");

    assertThat(cli.exit()).isEqualTo(1);
    assertThat(cli.out()).contains("answered 404: no such model");
  }

  @ParameterizedTest
  @CsvSource({"stress, --duration 1h, requests", "profile, --requests 10000000, latencies"})
  void aSignalPrintsWhatWasMeasured(String command, String options, String key) throws Exception {
    Path out = folder.resolve("out");
    Path page = folder.resolve("report.html");
    List<String> line = new ArrayList<>();
    line.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    line.addAll(
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName()));
    line.addAll(arguments(command, options + " --json --report " + page));
    Process process =
        new ProcessBuilder(line)
            .redirectOutput(out.toFile())
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> SERVER.getAllServeEvents().size() > 5);
      process.destroy();

      JsonNode json = new Cli(process.waitFor(), Files.readString(out), "").json();
      assertThat(process.exitValue()).isEqualTo(3);
      assertThat(json.path("interrupted").asBoolean()).isTrue();
      assertThat(json.path(key).toString()).isNotIn("", "0", "[]");
      assertThat(page).isNotEmptyFile();
    } finally {
      process.destroyForcibly();
    }
  }

  private static Cli run(String command, String options) {
    return Cli.run(arguments(command, options).toArray());
  }

  private static List<String> arguments(String command, String options) {
    List<String> all =
        new ArrayList<>(
            List.of(command, "http://127.0.0.1:" + SERVER.getPort() + "/v1", "--model", "m"));
    all.addAll(List.of(options.split(" ")));
    return all;
  }
}
