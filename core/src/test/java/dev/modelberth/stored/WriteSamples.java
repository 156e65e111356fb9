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
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.Postgres;
import dev.modelberth.fixtures.SampleRecord;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.cluster.Images;
import dev.modelberth.fixtures.cluster.TestCluster;
import dev.modelberth.kubernetes.Gpu;
import dev.modelberth.kubernetes.KServe;
import dev.modelberth.kubernetes.Placement;
import dev.modelberth.pipeline.Run;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.s3.S3Store;
import dev.modelberth.stress.Verdict;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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
 * scripts/test package -pl core -am -Dtest=WriteSamples -Dsurefire.failIfNoSpecifiedTests=false -Dsamples=1.0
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
    Path model =
        TinyModels.of(TinyModels.Family.LLAMA)
            .with("'hidden_size': 64, 'intermediate_size': 64, 'num_hidden_layers': 1")
            .write(samples.resolve("model"));
    String url = Postgres.shared().newDatabase();

    try (LoopbackHub hub = LoopbackHub.start().serve(SampleHost.REPOSITORY, model);
        ModelSource source = hub.source();
        Minio minio = Minio.start(folder.resolve("minio"));
        HikariDataSource pool = Postgres.pool(url)) {
      Quantizer quantizer = Quantizer.create();
      quantizer.run(
          quantizer.plan(source.resolve(SampleHost.REPOSITORY), Recipe.q8()),
          ArtifactStore.folder(samples.resolve("artifacts")));
      live(Modelberth.builder().home(folder).source(source), minio);
      live(Modelberth.builder().home(folder).source(source).dataSource(pool), minio);
    }
    Files.copy(folder.resolve("modelberth.db"), samples.resolve("modelberth.db"));
    Files.writeString(samples.resolve("postgresql.sql"), dump(url));
  }

  /** Leaves a submission in every status, a blend, an import, battles and an unfinished run. */
  private static void live(ModelberthBuilder host, Minio minio) throws InterruptedException {
    try (TestCluster test = new TestCluster();
        S3Store store = minio.store("s3://" + minio.newBucket() + "/releases").build();
        Modelberth berth = host.minRankedBattles(10).open()) {
      test.s3Secret("store", minio.endpoint().getAuthority(), Minio.ACCESS_KEY, Minio.SECRET_KEY);
      KServe kserve =
          KServe.builder(test.cluster())
              .placement(Placement.on(Gpu.NVIDIA, 1).image(Images.LLAMA_CPP).build())
              .storageSecret("store")
              .build();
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
