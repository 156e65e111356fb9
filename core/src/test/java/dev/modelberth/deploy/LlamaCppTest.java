package dev.modelberth.deploy;

import static dev.modelberth.deploy.DeploymentListener.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.deploy.DeploymentListener.Phase;
import dev.modelberth.deploy.internal.LlamaArguments;
import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.RealModel;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.Input;
import dev.modelberth.inference.internal.Transport;
import dev.modelberth.internal.ProcessId;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.Artifacts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The deployer with a real llama-server, on a tiny model where the weights don't matter. */
@Tag("integration")
class LlamaCppTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  /** No other test serves these weights, so the system's list of processes shows only ours. */
  private static final long OWN_SEED = 8101;

  private static DeploymentRequest tiny;

  @TempDir Path work;
  private final LlamaCpp deployer = LlamaCpp.builder().threads(1).build();

  @BeforeAll
  static void quantize(@TempDir Path folder) {
    tiny = RealModel.request(TinyModels.of(Family.LLAMA).seed(OWN_SEED).write(folder)).build();
  }

  @AfterEach
  void leavesNoServer() throws InterruptedException {
    deployer.close();
    for (DeploymentRef ref : deployer.list(tiny.owner(), work)) {
      deployer.teardown(ref);
    }
    assertThat(servers()).isEmpty();
  }

  @Test
  void servesTheRealModelUntilClosed() throws InterruptedException {
    GenerationParams greedy = RealModel.GENERATION.toBuilder().temperature(0).build();
    try (RealModel model = RealModel.serve(work);
        InferenceClient client = InferenceClient.create()) {
      Input prompt = Input.text("The capital of France is");

      assertThat(model.endpoint().url()).hasHost("127.0.0.1");
      assertThat(
              client
                  .complete(
                      model.endpoint(),
                      CompletionRequest.builder(prompt).generation(greedy).build())
                  .text())
          .contains("Paris");
    }
    assertThat(record(deployer.locate(request().build())).process().isAlive()).isFalse();
  }

  @Test
  void hasRoomForEveryCandidateOfAFullPrompt() throws InterruptedException {
    GenerationParams full =
        GenerationParams.builder().maxInputTokens(504).maxOutputTokens(8).bestOf(6).build();
    Deployment deployment = deployer.deploy(request().generation(full).build(), NONE);

    ObjectNode body =
        new ObjectMapper()
            .createObjectNode()
            .put("n", 6)
            .put("max_tokens", 8)
            .put("ignore_eos", true)
            .put("grammar", "root ::= [a-z]+");
    IntStream.range(0, 504).map(i -> 10 + i % 100).forEach(body.putArray("prompt")::add);
    try (Transport transport = new Transport(Credentials.environment())) {
      JsonNode reply = transport.postJson(deployment.endpoint(), "/v1/completions", body, TIMEOUT);
      assertThat(reply.path("choices")).hasSize(6);
      assertThat(reply.at("/usage/completion_tokens").asInt()).isEqualTo(8);
    }
  }

  @Test
  void adoptsStopsRestartsAndTearsDown() throws InterruptedException {
    List<Phase> phases = new ArrayList<>();
    Deployment first = deployer.deploy(request().build(), (phase, detail) -> phases.add(phase));
    DeploymentRef ref = DeploymentRef.parse(first.ref().toJson());
    assertThat(phases).containsExactly(Phase.STARTING, Phase.CHECKING);
    assertThat(deployer.deploy(request().build(), NONE)).isEqualTo(first);
    assertThat(servers()).hasSize(1);

    deployer.stop(ref);
    assertThat(deployer.isServing(ref)).isFalse();
    assertThat(deployer.logFile(ref)).content().contains("listening");
    assertThat(deployer.list(tiny.owner(), work))
        .containsExactly(deployer.locate(request().build()));
    assertThat(deployer.list("someone-else", work)).isEmpty();

    deployer.deploy(request().build(), NONE);
    assertThat(deployer.isServing(ref)).isTrue();

    deployer.teardown(ref);
    deployer.teardown(ref);
    assertThat(servers()).isEmpty();
    assertThat(deployer.list(tiny.owner(), work)).isEmpty();
  }

  @Test
  void replacesAServerThatWasStartedForAnotherRequest() throws InterruptedException {
    deployer.deploy(request().build(), NONE);
    List<ProcessHandle> before = servers();

    deployer.deploy(
        request().generation(GenerationParams.builder().bestOf(8).build()).build(), NONE);

    assertThat(servers()).hasSize(1).doesNotContainAnyElementsOf(before);
  }

  @Test
  void leavesADetachedServerForAnotherDeployerToEnd() throws InterruptedException {
    DeploymentRef ref;
    try (LlamaCpp detached = LlamaCpp.builder().detached(true).build()) {
      ref = detached.deploy(request().build(), NONE).ref();
    }

    assertThat(deployer.isServing(ref)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"BERT_CLASSIFIER, cls, 512", "QWEN3_REWARD, last, 1024"})
  void servesAClassifiersPooledVectorForItsLongestInput(Family family, String pooling, int longest)
      throws InterruptedException {
    DeploymentRequest request =
        RealModel.request(TinyModels.of(family).write(work.resolve("model")))
            .generation(GenerationParams.builder().maxInputTokens(1024).build())
            .workFolder(work)
            .build();
    Deployment deployment = deployer.deploy(request, NONE);

    ObjectNode body = new ObjectMapper().createObjectNode();
    IntStream.range(0, longest).map(i -> 10 + i % 100).forEach(body.putArray("input")::add);
    try (Transport transport = new Transport(Credentials.environment())) {
      JsonNode reply = transport.postJson(deployment.endpoint(), "/v1/embeddings", body, TIMEOUT);
      assertThat(reply.at("/data/0/embedding")).hasSize(256);
    }
    assertThat(record(deployment.ref()).command()).containsSequence("--pooling", pooling);
    assertThat(deployer.isServing(deployment.ref())).isTrue();
  }

  @Test
  void fetchesAnArtifactFromS3AndRemovesTheCopyAtTeardown() throws InterruptedException {
    try (Minio minio = Minio.start(work.resolve("minio"));
        ArtifactStore s3 = minio.store("s3://" + minio.newBucket()).build()) {
      byte[] gguf =
          Artifacts.in(RealModel.store())
              .read(tinyArtifact(), LlamaArguments.modelFile(tinyArtifact()));
      List<Phase> phases = new ArrayList<>();

      Deployment deployment =
          deployer.deploy(
              request().artifact(store(s3, gguf), s3).build(),
              (phase, detail) -> phases.add(phase));

      assertThat(phases).startsWith(Phase.FETCHING);
      assertThat(work.resolve("llama-cpp")).isDirectoryRecursivelyContaining("glob:**.gguf");
      deployer.teardown(deployment.ref());
      assertThat(deployer.logFile(deployment.ref()).getParent()).doesNotExist();
    }
  }

  @Test
  void failsEarlyWithTheExitCodeAndTheLog() {
    ArtifactStore store = ArtifactStore.folder(work.resolve("artifacts"));
    DeploymentRequest broken =
        request().artifact(store(store, "not a model at all".getBytes(UTF_8)), store).build();

    assertThatThrownBy(() -> deployer.deploy(broken, NONE))
        .isInstanceOf(DeploymentFailedException.class)
        .hasMessageContainingAll("exited with code 1", "invalid magic");
  }

  @Test
  void endsAServerThatNeverGetsReady() throws IOException {
    Path standIn =
        Files.writeString(work.resolve("hang"), "#!/bin/sh\necho stuck\nexec sleep 600\n");
    Files.setPosixFilePermissions(standIn, PosixFilePermissions.fromString("rwx------"));
    LlamaCpp impatient =
        LlamaCpp.builder().executable(standIn).startTimeout(Duration.ofSeconds(1)).build();

    assertThatThrownBy(() -> impatient.deploy(request().build(), NONE))
        .hasMessageContainingAll("not ready within 1 s", "stuck");
    assertThat(record(impatient.locate(request().build())).process().isAlive()).isFalse();
  }

  @Test
  void endsTheServerWhenInterrupted() {
    DeploymentListener interrupt =
        (phase, detail) -> {
          if (phase == Phase.CHECKING) {
            Thread.currentThread().interrupt();
          }
        };

    assertThatThrownBy(() -> deployer.deploy(request().build(), interrupt))
        .isInstanceOf(InterruptedException.class);
    assertThat(servers()).isEmpty();
  }

  @Test
  void startsOneServerForCallersThatRace() {
    List<CompletableFuture<Deployment>> calls =
        IntStream.range(0, 3)
            .mapToObj(
                i -> CompletableFuture.supplyAsync(this::deploy, call -> new Thread(call).start()))
            .toList();

    assertThat(calls.stream().map(CompletableFuture::join).distinct()).hasSize(1);
    assertThat(servers()).hasSize(1);
  }

  @Test
  void adoptsTheOrphanOfAKilledHost() throws Exception {
    Deployment orphan = Deployment.parse(killAHost("serving"));
    assertThat(deployer.list(tiny.owner(), work)).containsExactly(orphan.ref());

    try (LlamaCpp successor = LlamaCpp.local()) {
      assertThat(successor.deploy(request().build(), NONE)).isEqualTo(orphan);
      assertThat(servers()).hasSize(1);
    }
    assertThat(servers()).isEmpty();
  }

  @Test
  void removesTheOrphanOfAKilledHost() throws Exception {
    Deployment orphan = Deployment.parse(killAHost("serving"));
    assertThat(servers()).hasSize(1);

    deployer.teardown(orphan.ref());

    assertThat(servers()).isEmpty();
  }

  @Test
  void neverRunsAProgramWhoseHostDiedBeforeNotingItsPid() throws Exception {
    long pid = Long.parseLong(killAHost("before-the-record"));

    await().until(() -> ProcessId.of(pid).isEmpty());
    assertThat(work.resolve("ran")).doesNotExist();
  }

  @Test
  void sparesAStrangersProcessThatWasGivenThePid() throws Exception {
    DeploymentRef ref = deploy().ref();
    ServerRecord ours = record(ref);
    deployer.stop(ref);
    Process stranger = new ProcessBuilder("sleep", "600").start();
    try {
      ProcessId reused = new ProcessId(stranger.pid(), ours.process().started());
      folder(ref).write(new ServerRecord(reused, ours.port(), ours.command(), false));

      assertThat(deployer.isServing(ref)).isFalse();
      deployer.teardown(ref);

      assertThat(stranger.isAlive()).isTrue();
    } finally {
      stranger.destroyForcibly();
    }
  }

  @Test
  void doesNotTakeAnotherMachinesServerForGone() {
    DeploymentRef ref = deploy().ref();
    LlamaCpp elsewhere = LlamaCpp.builder().machine("elsewhere").build();

    assertThat(elsewhere.reaches(ref)).isFalse();
    assertThat(elsewhere.list(tiny.owner(), work)).isEmpty();
    assertThatThrownBy(() -> elsewhere.isServing(ref))
        .isInstanceOf(DeploymentOutOfReachException.class);
    assertThatThrownBy(() -> elsewhere.teardown(ref))
        .isInstanceOf(DeploymentOutOfReachException.class)
        .hasMessageContaining(ref.attribute("machine"));
    assertThat(servers()).hasSize(1);
  }

  @Test
  void refusesInThePlanWhatCouldNeverWork() {
    GenerationParams tooLong =
        GenerationParams.builder().maxInputTokens(2000).maxOutputTokens(49).build();
    GenerationParams four = GenerationParams.builder().bestOf(4).build();

    assertRefused(
        deployer,
        request().format(ArtifactFormat.COMPRESSED_TENSORS),
        "can't load compressed-tensors");
    assertRefused(deployer, request().generation(tooLong), "context of 2048 tokens");
    assertRefused(LlamaCpp.builder().slots(2).build(), request().generation(four), "4 candidates");
    assertRefused(
        LlamaCpp.builder().executable(Path.of("no-such-llama-server")).build(),
        request(),
        "is not on the PATH. Install llama.cpp");
    assertThat(deployer.plan(request().build()).notes())
        .containsExactly("llama-server on 127.0.0.1, with 4 slots of 512 tokens, --threads 1");
    assertThat(work).isEmptyDirectory();
  }

  private static void assertRefused(
      LlamaCpp deployer, DeploymentRequest.Builder request, String why) {
    assertThatThrownBy(() -> deployer.plan(request.build()))
        .isInstanceOf(DeploymentRefusedException.class)
        .hasMessageContaining(why);
  }

  private DeploymentRequest.Builder request() {
    return tiny.toBuilder().workFolder(work);
  }

  private Deployment deploy() {
    try {
      return deployer.deploy(request().build(), NONE);
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private String killAHost(String moment) throws IOException, InterruptedException {
    String store = RealModel.store().location("");
    Process host =
        JavaProcess.of(DyingHost.class, moment, work.toString(), store, tinyArtifact().id())
            .start();
    try {
      return host.inputReader().readLine();
    } finally {
      host.destroyForcibly().waitFor();
    }
  }

  private ServerFolder folder(DeploymentRef ref) {
    return new ServerFolder(work, ref.owner(), ref.attribute("machine"), ref.name());
  }

  private ServerRecord record(DeploymentRef ref) {
    return folder(ref).read().orElseThrow();
  }

  /** The servers of the tiny model, as the system lists them. */
  private static List<ProcessHandle> servers() {
    return ProcessHandle.allProcesses()
        .filter(LlamaCppTest::isLlama)
        .filter(process -> commandLine(process).contains(tinyArtifact().location()))
        .toList();
  }

  private static boolean isLlama(ProcessHandle process) {
    return commandLine(process).contains("llama-server");
  }

  private static String commandLine(ProcessHandle process) {
    return process.info().commandLine().orElse("");
  }

  private static Artifact tinyArtifact() {
    return tiny.artifact().orElseThrow();
  }

  private static Artifact store(ArtifactStore store, byte[] gguf) {
    ArtifactUpload upload = Artifacts.in(store).upload("model");
    upload.write("model.gguf", gguf);
    return upload.commit(ArtifactFormat.GGUF, List.of("model.gguf"), Map.of());
  }
}
