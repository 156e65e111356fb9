package dev.modelberth.stored;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.Pipeline;
import dev.modelberth.Submissions;
import dev.modelberth.arena.Vote;
import dev.modelberth.arena.Winner;
import dev.modelberth.calibration.Calibrator;
import dev.modelberth.chat.Answer;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.deploy.internal.LlamaArguments;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.Postgres;
import dev.modelberth.fixtures.SampleRecord;
import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.cluster.Images;
import dev.modelberth.fixtures.cluster.TestCluster;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.kubernetes.Gpu;
import dev.modelberth.kubernetes.KServe;
import dev.modelberth.kubernetes.Placement;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.rig.StandInEngine;
import dev.modelberth.rig.World;
import dev.modelberth.route.Feedback;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ArtifactWriter;
import dev.modelberth.store.Artifacts;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.stress.Verdict;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Writes what a host stores, for later releases to open. It is no part of the usual tests. Run it
 * once for each release that changes a format, and commit the folder that it makes:
 *
 * <pre>{@code
 * scripts/test package -pl core -am -Dtest=WriteSamples -Dsurefire.failIfNoSpecifiedTests=false -Dsamples=1.1
 * }</pre>
 */
class WriteSamples {
  private static final Pattern PREAMBLE =
      Pattern.compile("$|--.*|\\\\.*|SET .*|CREATE SCHEMA .*|SELECT pg_catalog.set_config.*");

  @TempDir Path folder;

  @Test
  void write() throws Exception {
    Path samples =
        Files.createDirectory(
            Files.createDirectories(Checkout.root().resolve("core/src/test/resources/stored"))
                .resolve(requireNonNull(System.getProperty("samples"), "Give -Dsamples=VERSION.")));
    TinyModels pony =
        TinyModels.of(TinyModels.Family.LLAMA)
            .with("'hidden_size': 64, 'intermediate_size': 64, 'num_hidden_layers': 1");
    Path model = pony.write(samples.resolve("model"));
    Path adapter =
        TinyAdapters.on(pony)
            .lora("q_proj", "down_proj")
            .write(samples.resolve("adapter"), SampleHost.REPOSITORY);
    String url = Postgres.shared().newDatabase();

    try (LoopbackHub hub =
            LoopbackHub.start()
                .serve(SampleHost.REPOSITORY, model)
                .serve(SampleHost.ADAPTER, adapter);
        ModelSource source = hub.source();
        Minio minio = Minio.start(folder.resolve("minio"));
        HikariDataSource pool = Postgres.pool(url)) {
      store(source, ArtifactStore.folder(samples.resolve("artifacts")), samples);
      for (ModelberthBuilder host :
          List.of(Modelberth.builder(), Modelberth.builder().dataSource(pool))) {
        route(host.home(folder).source(source), minio);
        live(host, minio);
      }
    }
    Endpoint adapted = LlamaArguments.applying(Endpoint.of("http://127.0.0.1:8080", "base"), 2, 1);
    Files.writeString(samples.resolve("endpoint.json"), adapted.toJson());
    Files.copy(folder.resolve("modelberth.db"), samples.resolve("modelberth.db"));
    Files.writeString(samples.resolve("postgresql.sql"), dump(url));
  }

  /** Leaves a model, a calibration and its use, an adapter for each engine, and half a file. */
  private void store(ModelSource source, ArtifactStore store, Path samples)
      throws IOException, InterruptedException {
    Calibrator calibrator = Calibrator.builder().tokens(1024).build();
    Artifact measured =
        calibrator
            .run(calibrator.plan(source.resolve(SampleHost.REPOSITORY)), store, folder)
            .artifact();
    Recipe calibrated = Recipe.w4a16().calibration(Calibrator.file(measured, store, folder));
    Files.writeString(samples.resolve("recipe.json"), calibrated.toJson());
    SampleHost.plans(source, calibrated).forEach(plan -> Quantizer.create().run(plan, store));
    try (ArtifactWriter writer = Artifacts.in(store).upload("unfinished").resume("model.gguf", 8)) {
      writer.write(ByteBuffer.wrap("GGUF".getBytes(UTF_8)));
      writer.checkpoint();
    }
  }

  /** Leaves a route between a calibrated release and an adapter on a stand-in's shared base. */
  private void route(ModelberthBuilder host, Minio minio) throws IOException {
    World world = new World(folder, call -> {});
    try (TestCluster test = new TestCluster();
        StandInEngine.Front front = new StandInEngine.Front(world);
        S3Store store = minio.store("s3://" + minio.newBucket() + "/releases").build();
        Modelberth berth = host.open()) {
      KServe kserve = kserve(test, minio);
      Pipeline calibrated =
          Pipeline.builder("calibrated")
              .calibrate(store, it -> it.tokens(1024))
              .upload(Recipe.q4(), store)
              .deploy(kserve)
              .replies(check -> check.replies(4))
              .fidelity(
                  Recipe.bf16(),
                  store,
                  kserve,
                  check -> check.replies(5).tokensPerReply(2).maxDivergence(10))
              .promote("guide")
              .build();
      Submission merged =
          Submission.of(SampleHost.ADAPTER)
              .base(SampleHost.REPOSITORY)
              .formatter(
                  PromptFormatter.modelTemplate().toBuilder()
                      .variable("enable_thinking", true)
                      .build())
              .generation(g -> g.maxInputTokens(160).maxOutputTokens(4))
              .build();
      assertThat(berth.submit(merged, calibrated).await().cause()).isEmpty();
      RunResult shared =
          berth
              .submit(
                  merged, SampleHost.sharing(store, new StandInEngine(world, front.url(), true)))
              .await();
      assertThat(shared.cause()).isEmpty();
      berth.routes().as("ada").split("guide", shared.submissionId(), 100, "a trial");
      Answer answer =
          berth.chat("guide").answer(ChatRequest.of(Conversation.builder().user("Hi").build()));
      berth.routes().feedback(answer.routing().orElseThrow().replyId(), Feedback.THUMB_DOWN);
    }
  }

  private static KServe kserve(TestCluster test, Minio minio) {
    test.s3Secret("store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, Minio.SECRET_KEY);
    return KServe.builder(test.cluster())
        .placement(Placement.on(Gpu.NVIDIA, 1).image(Images.LLAMA_CPP).build())
        .storageSecret("store")
        .build();
  }

  /** Leaves a submission in every status, a blend, an import, battles and an unfinished run. */
  private static void live(ModelberthBuilder host, Minio minio) throws InterruptedException {
    try (TestCluster test = new TestCluster();
        S3Store store = minio.store("s3://" + minio.newBucket() + "/releases").build();
        Modelberth berth = host.minRankedBattles(10).open()) {
      KServe kserve = kserve(test, minio);
      Pipeline release =
          SampleHost.release(store, SampleHost.review(() -> "done", ticket -> {}), kserve);
      Submissions submissions = berth.submissions().as("ada");

      String tornDown = deploy(berth, release, "first");
      submissions.teardown(tornDown, "superseded");
      String inactive = deploy(berth, release, "second");
      submissions.deactivate(inactive, "resting");
      String deployed = deploy(berth, release, "third");
      submissions.protect(deployed, "the house model");
      berth.submitBlend(Submission.blend("house", Map.of(deployed, 2.0)).build());
      berth.records().importRecord(SubmissionRecord.parse(SampleRecord.text()));

      for (int i = 0; i < 40; i++) {
        Winner winner = i < 28 ? Winner.LEFT : i < 36 ? Winner.RIGHT : Winner.TIE;
        berth.arena().record(Vote.of("battle-" + i, deployed, inactive, winner));
      }
      berth.arena().refit();

      Pipeline strict =
          release.toBuilder()
              .name("strict")
              .remove("deploy")
              .remove("stress")
              .remove("profile")
              .remove("safety")
              .gate(SampleHost.REVIEW, review -> Verdict.fail("It is too plain."))
              .build();
      berth.submit(SampleHost.submission(), strict).await();

      CountDownLatch halfway = new CountDownLatch(1);
      Callable<?> untilClosed =
          () -> {
            halfway.countDown();
            return new CompletableFuture<>().get();
          };
      berth.submit(
          SampleHost.submission(),
          SampleHost.release(
              store, SampleHost.review(untilClosed, ticket -> {}), LlamaCpp.local()));
      halfway.await();
    }
  }

  private static String deploy(Modelberth berth, Pipeline release, String key) {
    Run run = berth.submit(SampleHost.submission(), release, key);
    assertThat(run.await().cause()).isEmpty();
    assertThat(run.followUps()).allSatisfy(each -> assertThat(each.await().cause()).isEmpty());
    return run.submissionId();
  }

  /** Plain SQL that loads into any schema. */
  private static String dump(String url) throws IOException, InterruptedException {
    String[] databaseAndSchema = url.substring("jdbc:".length()).split("&currentSchema=", 2);
    String schema = databaseAndSchema[1];
    Process dump =
        new ProcessBuilder(
                "pg_dump", "--inserts", "--no-owner", "--schema", schema, databaseAndSchema[0])
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    String sql = new String(dump.getInputStream().readAllBytes(), UTF_8);
    assertThat(dump.waitFor()).isZero();
    return sql.replace(schema + ".", "")
        .lines()
        .filter(PREAMBLE.asMatchPredicate().negate())
        .collect(joining("\n", "", "\n"));
  }
}
