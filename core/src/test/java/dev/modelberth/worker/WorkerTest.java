package dev.modelberth.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.Imatrices;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.kubernetes.internal.JobCalibration;
import dev.modelberth.kubernetes.internal.UploadSpec;
import dev.modelberth.quantize.QuantizationPlan;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.s3.S3Store;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("integration")
class WorkerTest {
  @TempDir static Path folder;
  @AutoClose static Minio minio;
  @AutoClose static LoopbackHub hub;
  @AutoClose static ModelSource source;
  static QuantizationPlan plan;

  @AutoClose S3Store store;
  final Map<String, String> environment = new HashMap<>();
  final ByteArrayOutputStream printed = new ByteArrayOutputStream();

  @BeforeAll
  static void serveAModel() {
    minio = Minio.start(folder.resolve("minio"));
    hub = LoopbackHub.start();
    hub.serve(
        "acme/pony",
        TinyModels.of(TinyModels.Family.LLAMA).shards(2).write(folder.resolve("pony")));
    source = hub.source();
    plan = Quantizer.create().plan(source.resolve("acme/pony"), Recipe.w4a16().shardSize(200_000));
  }

  @BeforeEach
  void describeAnUploadByThreePods() {
    store = minio.store("s3://" + minio.newBucket() + "/models").build();
    environment.putAll(minio.environment());

    environment.put(UploadSpec.VARIABLE, UploadSpec.of(plan, store.s3Location(), 3).toJson());
  }

  @Test
  void threePodsWriteTheBytesOfOneProcess() {
    Artifact alone =
        Quantizer.create().run(plan, ArtifactStore.folder(folder.resolve("alone"))).artifact();

    long read = 0;
    for (int pod = 0; pod < 3; pod++) {
      printed.reset();
      assertThat(run(pod)).as(output()).isZero();
      long share =
          output()
              .lines()
              .flatMapToLong(line -> UploadSpec.progressIn(line).stream())
              .max()
              .orElse(0);
      assertThat(share).isPositive();
      read += share;
    }

    assertThat(read).isEqualTo(plan.sourceBytes());
    assertThat(Quantizer.create().commit(plan, store).files()).isEqualTo(alone.files());
  }

  @Test
  void podsMergeAnAdapterIntoTheBaseThatTheHostChose() {
    hub.serve(
        "acme/lora", TinyAdapters.llama().write(folder.resolve("lora"), "/the/trainers/base"));
    ModelSnapshot adapted =
        source.withBase(source.resolve("acme/lora"), source.resolve("acme/pony"));
    QuantizationPlan merge = Quantizer.create().plan(adapted, plan.recipe());
    environment.put(UploadSpec.VARIABLE, UploadSpec.of(merge, store.s3Location(), 2).toJson());

    assertThat(List.of(run(0), run(1))).as(output()).containsOnly(0);

    Artifact alone =
        Quantizer.create().run(merge, ArtifactStore.folder(folder.resolve("merged"))).artifact();
    assertThat(Quantizer.create().commit(merge, store).files()).isEqualTo(alone.files());
  }

  @Test
  void podsGetTheHostsCalibrationThroughTheStore() throws IOException {
    Path file = Imatrices.of(folder.resolve("pony"));
    QuantizationPlan calibrated =
        Quantizer.create().plan(plan.snapshot(), plan.recipe().calibration(file));
    Artifact alone =
        Quantizer.create()
            .run(calibrated, ArtifactStore.folder(folder.resolve("calibrated")))
            .artifact();
    environment.put(UploadSpec.VARIABLE, UploadSpec.of(calibrated, store.s3Location(), 2).toJson());
    assertThat(run(0)).isEqualTo(2);
    assertThat(output()).contains("The host's calibration is missing");

    JobCalibration.send(calibrated.recipe(), store);
    Files.delete(file);

    assertThat(List.of(run(0), run(1))).as(output()).containsOnly(0);
    assertThat(Quantizer.create().commit(calibrated, store).files()).isEqualTo(alone.files());
  }

  @Test
  void aPodsOwnEndpointWinsOverTheHosts() {
    try (LoopbackHub mirror = LoopbackHub.start().serve("acme/pony", folder.resolve("pony"))) {
      environment.put("HF_ENDPOINT", mirror.url());

      assertThat(run(0)).as(output()).isZero();
      assertThat(mirror.bytesServed()).isPositive();
    }
  }

  @Test
  void aNewerSpecIsRefusedByVersion() {
    environment.compute(
        UploadSpec.VARIABLE, (name, spec) -> spec.replaceFirst("\"version\":1", "\"version\":2"));

    assertThat(run(0)).isEqualTo(2);
    assertThat(output()).contains("has version 2, and this Modelberth reads up to version 1");
  }

  @Test
  void aWorkerThatWouldWriteOtherBytesWritesNone() {
    environment.compute(
        UploadSpec.VARIABLE, (name, spec) -> spec.replace(plan.artifactId(), "w4a16-other"));

    assertThat(run(0)).isEqualTo(2);
    assertThat(output()).contains("The host planned artifact w4a16-other");
    assertThat(store.list("")).isEmpty();
  }

  @Test
  void wrongCredentialsAreBadInputAndAreNotPrinted() {
    environment.put("AWS_SECRET_ACCESS_KEY", "a-wrong-key");

    assertThat(run(0)).isEqualTo(2);
    assertThat(output()).containsIgnoringCase("credentials").doesNotContain("a-wrong-key");
  }

  @Test
  void outsideAJobItSaysWhatIsMissing() {
    environment.remove(UploadSpec.VARIABLE);

    assertThat(run(0)).isEqualTo(2);
    assertThat(output()).startsWith("MODELBERTH_UPLOAD is not set.");
  }

  private int run(int pod) {
    environment.put("JOB_COMPLETION_INDEX", Integer.toString(pod));
    return new Worker(environment, new PrintStream(printed, true, UTF_8)).run();
  }

  private String output() {
    return printed.toString(UTF_8);
  }
}
