package dev.modelberth.examples.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.modelberth.examples.Servers;
import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.TinyModels;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tiny models on the real llama-server. Killed commands are real JVMs. */
@Tag("integration")
class SubmitCommandTest {
  private static final String ID = "tiny_v1";

  @TempDir Path folder;
  private Path model;
  private Path home;
  private Process child;

  @BeforeEach
  void writeModel() {
    model = TinyModels.llama(folder.resolve("tiny"));
    home = folder.resolve("home");
  }

  @AfterEach
  void noServerIsLeft() {
    if (child != null) {
      child.destroyForcibly();
    }
    List<ProcessHandle> left = Servers.under(folder);
    left.forEach(ProcessHandle::destroyForcibly);
    assertThat(left).isEmpty();
  }

  private String[] submit(int requests, String... more) {
    Stream<Object> usual =
        Stream.of(
            "submit",
            model,
            "--json",
            "--home",
            home,
            "--max-input-tokens",
            160,
            "--max-output-tokens",
            4,
            "--requests",
            requests);
    return Stream.concat(usual, Stream.of(more)).map(String::valueOf).toArray(String[]::new);
  }

  private static Cli run(String[] arguments) {
    return Cli.run((Object[]) arguments);
  }

  private Cli command(String... words) {
    return Cli.run(
        Stream.concat(Stream.of("--json", "--home", home.toString()), Stream.of(words)).toArray());
  }

  private static List<String> outcomes(JsonNode json) {
    return json.get("stages")
        .valueStream()
        .map(stage -> stage.get("name").asText() + " " + stage.get("outcome").asText())
        .toList();
  }

  @Test
  void deploysChecksTearsDownAndReusesTheArtifactNextTime() {
    Cli first = run(submit(3));
    Cli second = run(submit(3, "--label", "try=2"));

    assertThat(first.exit()).as(first.toString()).isZero();
    assertThat(first.json().get("status").asText()).isEqualTo("deployed");
    assertThat(outcomes(first.json()))
        .containsExactly("upload succeeded", "deploy succeeded", "stress succeeded");
    assertThat(first.json().at("/stress/requests").asInt()).isEqualTo(3);
    assertThat(first.json().at("/stress/latency/p90").asDouble()).isPositive();
    assertThat(outcomes(second.json())).first().isEqualTo("upload reused");
    assertThat(command("list").json().findValuesAsText("status"))
        .containsExactly("torndown", "torndown");
    assertThat(command("list", "--label", "try=2").json().findValuesAsText("submission_id"))
        .containsExactly("tiny_v2");
  }

  @Test
  void aMissedTargetRejectsTheRunAndRemovesTheDeployment() {
    Cli cli = run(submit(3, "--require", "p90=0.001ms", "--keep"));

    assertThat(cli.exit()).isEqualTo(1);
    assertThat(cli.json().get("status").asText()).isEqualTo("failed");
    assertThat(outcomes(cli.json())).last().isEqualTo("stress rejected");
    assertThat(cli.json().at("/stress/verdict").asText()).isEqualTo("fail");
  }

  @Test
  void tooFewRequestsForAConfidenceAreInconclusive() {
    assertThat(run(submit(3, "--require", "p99=60s", "--confidence", "0.95")).exit()).isEqualTo(3);
  }

  @Test
  void aKeptDeploymentOutlivesTheCommandUntilItIsTornDown() {
    Cli cli = run(submit(1, "--keep", "--profile-concurrency", "1,2", "--profile-requests", "2"));
    assertThat(cli.json().at("/profile/latencies")).hasSize(2);
    assertThat(Servers.under(folder)).hasSize(1);

    assertThat(command("teardown", ID).json().get("status").asText()).isEqualTo("torndown");
    assertThat(command("teardown", ID).exit()).isZero();
  }

  @Test
  void anExistingServerIsCheckedWithNoUploadAndLeftRunning() throws IOException {
    String url = run(submit(1, "--keep")).json().get("endpoint").asText();
    Path config =
        Files.writeString(
            folder.resolve("server.json"),
            "{\"version\": 1, \"server\": {\"url\": \"%s\", \"model\": \"%s\"}}"
                .formatted(url, ID));

    Cli cli = run(submit(2, "--config", config.toString()));

    assertThat(cli.exit()).as(cli.toString()).isZero();
    assertThat(outcomes(cli.json())).containsExactly("deploy succeeded", "stress succeeded");
    assertThat(cli.json().get("endpoint").asText()).isEqualTo(url);
    assertThat(command("teardown", "tiny_v2").exit()).isZero();
    assertThat(Servers.under(folder)).hasSize(1);
    assertThat(command("teardown", ID).exit()).isZero();
  }

  @Test
  void planShowsSizesAndLintAndMovesNoWeights() {
    JsonNode plan = run(submit(1, "--plan", "--formatter", "llama3")).json();

    assertThat(plan.at("/steps/0/bytes").asLong()).isPositive();
    assertThat(plan.at("/steps/1/warnings").toString()).contains("<|eot_id|>");
    assertThat(command("list").json()).isEmpty();
    assertThat(Release.stored(home)).isEmpty();
  }

  @Test
  void aStoredPipelineThatCannotBeBuiltDoesNotHoldUpMaintenance() {
    String config =
        """
        {"version": 1, "cluster": {"kubeconfig": "%s"}, "kserve": {}}"""
            .formatted(folder.resolve("deleted-kubeconfig"));
    new Release(
            Release.VERSION,
            "q8_0",
            1,
            List.of(),
            null,
            false,
            false,
            new FollowUps(null, null),
            null,
            config)
        .save(home);

    Cli cli = command("maintain");

    assertThat(cli.exit()).as(cli.toString()).isZero();
    assertThat(cli.err()).contains("is left out", "deleted-kubeconfig");
  }

  @Test
  void calibratesAndThenRejectsAReleaseThatIsTooFarFromItsReference() throws IOException {
    String file = folder.resolve("new/tiny.imatrix").toString();
    JsonNode made = command("calibrate", model.toString(), "--to", file, "--tokens", "1100").json();
    assertThat(made.get("location").asText()).isEqualTo(file);
    assertThat(made.get("tokens").asInt()).isEqualTo(1024);

    Cli cli =
        run(
            submit(
                1,
                "--recipe",
                "q4_0",
                "--calibration",
                file,
                "--fidelity",
                "bf16",
                "--max-kl",
                "0.00001"));

    assertThat(cli.exit()).as(cli.toString()).isEqualTo(Exit.FAILED);
    assertThat(cli.json().at("/fidelity/verdict").asText()).isEqualTo("fail");
    assertThat(Path.of(cli.json().get("artifact").asText(), "manifest.json"))
        .content()
        .contains(made.get("sha256").asText());
    Files.delete(Path.of(file));
    assertThat(command("maintain").err()).doesNotContain("is left out");
  }

  @Test
  void aRecipeThatTheServerCannotLoadIsRefusedBeforeTheUpload() {
    Cli cli = run(submit(1, "--recipe", "w4a16"));

    assertThat(cli.exit()).isEqualTo(2);
    assertThat(outcomes(cli.json())).containsExactly("deploy failed");
    assertThat(cli.json().get("error").asText()).containsIgnoringCase("GGUF");
  }

  @Test
  void aCutFileIsNamedWithNoStackTraceAndNoArtifact() throws IOException {
    Path weights = model.resolve("model.safetensors");
    Files.write(
        weights, Arrays.copyOf(Files.readAllBytes(weights), (int) Files.size(weights) - 100));

    Cli cli = run(submit(1));

    assertThat(cli.exit()).isEqualTo(2);
    assertThat(cli.json().get("error").asText()).contains("model.safetensors");
    assertThat(cli.err()).doesNotContain("\tat ");
    try (Stream<Path> files = Files.walk(home)) {
      assertThat(files).noneMatch(file -> file.toString().endsWith(".gguf"));
    }
  }

  @Test
  void aServerThatDiesDuringTheCheckFailsItWithTheCause() throws Exception {
    startAndReachTheCheck(400).destroyForcibly();

    JsonNode json = new ObjectMapper().readTree(child.getInputStream());

    assertThat(child.waitFor()).isEqualTo(1);
    assertThat(json.get("status").asText()).isEqualTo("failed");
    assertThat(json.get("cause").asText()).containsIgnoringCase("connect");
  }

  @Test
  void resumeAdoptsTheServerOfAKilledProcess() throws Exception {
    ProcessHandle server = startAndReachTheCheck(150);
    child.destroyForcibly().waitFor();
    assertThat(command("doctor").json().at("/stuck_runs/0/stage").asText()).isEqualTo("stress");
    assertThat(server.isAlive()).isTrue();

    Cli resumed = command("resume", ID);

    assertThat(outcomes(resumed.json()))
        .containsExactly("upload succeeded", "deploy succeeded", "stress succeeded");
    assertThat(command("events", ID).json().findValuesAsText("text"))
        .containsOnlyOnce("upload started", "deploy started");
    assertThat(command("doctor").exit()).isZero();
  }

  @Test
  void cancelRemovesTheServerOfAKilledProcess() throws Exception {
    startAndReachTheCheck(100_000);
    child.destroyForcibly().waitFor();

    assertThat(command("cancel", ID).json().get("status").asText()).isEqualTo("failed");
  }

  @Test
  void sigtermCancelsTheRunAndSaysSo() throws Exception {
    startAndReachTheCheck(100_000);

    child.toHandle().destroy();

    assertThat(outcomes(new ObjectMapper().readTree(child.getInputStream())))
        .last()
        .isEqualTo("stress cancelled");
    child.waitFor();
  }

  /** Returns the server, once a child JVM's check has begun. */
  private ProcessHandle startAndReachTheCheck(int requests) throws IOException {
    Path progress = folder.resolve("progress");
    child =
        JavaProcess.of(Main.class, submit(requests))
            .redirectError(Redirect.to(progress.toFile()))
            .start();
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(5))
        .failFast(() -> !child.isAlive())
        .until(() -> Files.readString(progress).contains("stress: "));
    return Servers.under(folder).get(0);
  }
}
