package dev.modelberth.examples.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.rig.StandInServers;
import dev.modelberth.submission.Submission;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * {@code route}, {@code routes}, {@code serve} and {@code chat} on a route, over stand-in servers.
 */
class RouteCommandTest {
  @TempDir static Path home;
  @AutoClose private static final StandInServers SERVERS = new StandInServers();

  @BeforeAll
  static void deploy() {
    Submission model = Submission.of(TinyModels.llama(home.resolve("pony")).toString()).build();
    try (Modelberth berth = Modelberth.open(home)) {
      for (String image : List.of("one", "two")) {
        berth.submit(model, Pipeline.builder("p").deploy(SERVERS.deployer(image)).build()).await();
      }
    }
  }

  private static Cli run(String arguments) {
    return Cli.run(
        Stream.concat(Stream.of("--home", home), Stream.of(arguments.split(" "))).toArray());
  }

  @Test
  void pointsSplitsRollsBackAndRemoves() {
    assertThat(run("route chat pony_v1").out()).isEqualToIgnoringNewLines("chat: pony_v1");
    assertThat(run("route chat pony_v2 --share 12.5 --json").json().toString())
        .isEqualTo(
            "{'name':'chat','stable':'pony_v1','candidate':'pony_v2','share':12.5,'previous':null}"
                .replace('\'', '"'));
    assertThat(run("route chat").out())
        .contains("and 12.5% to pony_v2", "slow replies", "on request");
    assertThat(run("route chat --rollback --json").json().get("candidate").isNull()).isTrue();

    run("route chat pony_v2");
    JsonNode chat = run("chat chat -m Hi --json").json();
    assertThat(List.of(chat.get("submission_id").asText(), chat.at("/replies/0/text").asText()))
        .containsExactly("pony_v2", "two");
    assertThat(run("teardown pony_v1").err()).contains("keeps pony_v1 for a rollback");
    run("route chat --rollback");
    assertThat(run("routes --json").json().findValuesAsText("stable")).containsExactly("pony_v1");
    assertThat(run("route chat --rollback").exit()).isEqualTo(Exit.FAILED);

    run("route chat --remove");
    assertThat(run("routes").out()).startsWith("No routes.");
  }

  @Test
  @Tag("integration")
  void serveFollowsARouteThatAnotherProcessMovesAndSignsOffWhenStopped() throws Exception {
    run("route live pony_v1");
    Process serve =
        JavaProcess.of(Main.class, "--home", home.toString(), "serve", "--port", "0")
            .redirectOutput(ProcessBuilder.Redirect.PIPE)
            .start();
    try {
      HttpRequest hello =
          HttpRequest.newBuilder(
                  URI.create(
                      serve.inputReader(UTF_8).readLine().replace("Serving ", "")
                          + "/chat/completions"))
              .POST(
                  HttpRequest.BodyPublishers.ofString(
                      "{\"model\":\"live\",\"messages\":[{\"role\":\"user\",\"content\":\"Hi\"}]}"))
              .build();
      HttpClient client = HttpClient.newHttpClient();

      assertThat(client.send(hello, HttpResponse.BodyHandlers.ofString()).body())
          .contains("\"model\":\"pony_v1\"", "one");
      run("route live pony_v2");
      assertThat(client.send(hello, HttpResponse.BodyHandlers.ofString()).body())
          .contains("\"model\":\"pony_v2\"", "two");
      serve.destroy();
      assertThat(serve.waitFor(30, TimeUnit.SECONDS)).isTrue();
    } finally {
      serve.destroyForcibly();
      run("route live --remove");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "route nowhere, no route nowhere",
    "route nowhere --rollback, no route nowhere",
    "route other nobody_v1, nobody_v1",
    "route a/b pony_v1, name a route",
    "route other pony_v1 --rollback, only one of",
    "route other --share 5, needs the ID",
    "route other pony_v1 --share half, a percentage",
    "serve --port 70000, out of range",
    "serve --host 0.0.0.0, MODELBERTH_API_KEY"
  })
  void refusesBadInput(String arguments, String cause) {
    assumeTrue(System.getenv("MODELBERTH_API_KEY") == null, "With a key, serve would start.");
    Cli refused = run(arguments);

    assertThat(refused.exit()).isEqualTo(Exit.BAD_INPUT);
    assertThat(refused.err()).contains(cause);
  }
}
