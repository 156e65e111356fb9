package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.Minio;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.store.ObjectWriter;
import dev.modelberth.store.StoreException;
import dev.modelberth.store.WatchedStore;
import dev.modelberth.store.s3.S3Store;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files that are written side by side, out of order, and in several attempts. */
class StreamingTest {
  @TempDir Path temp;

  private ArtifactStore store() {
    return ArtifactStore.folder(temp.resolve("artifacts"));
  }

  private Path write(TinyModels model) {
    return model.write(temp.resolve("model"));
  }

  @Test
  void manyThreadsWriteSeveralFilesAtOnce() {
    Path model = write(TinyModels.of(Family.QWEN3_MOE));
    Recipe recipe = Recipe.w4a16().shardSize(200_000);
    CountDownLatch fourWriters = new CountDownLatch(4);
    Set<Thread> listeners = ConcurrentHashMap.newKeySet();
    ArtifactStore store = store();
    ArtifactStore waiting =
        (ArtifactStore)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {ArtifactStore.class},
                (proxy, method, arguments) -> {
                  if (method.getName().equals("create")
                      && arguments[0].toString().endsWith(".safetensors")) {
                    fourWriters.countDown();
                    assertThat(fourWriters.await(20, TimeUnit.SECONDS)).isTrue();
                  }
                  return method.invoke(store, arguments);
                });

    Artifact artifact =
        Quantizer.builder()
            .threads(8)
            .progress((done, total) -> listeners.add(Thread.currentThread()))
            .build()
            .run(Quantized.plan(model, recipe, 1), waiting)
            .artifact();

    assertThat(artifact.files()).isEqualTo(Quantized.of(model, recipe).artifact().files());
    assertThat(listeners).containsExactly(Thread.currentThread());
  }

  private QuantizationPlan planWithABadWeight() {
    Path model =
        write(
            TinyModels.of(Family.QWEN3_MOE)
                .editWeights(
                    all ->
                        all.get("model.layers.1.mlp.experts.5.up_proj.weight").values()[9] =
                            Float.NaN));
    return Quantized.plan(model, Recipe.q8().shardSize(500_000), 1);
  }

  @Test
  void aFileThatLandsAsItsLaneIsEndedIsDiscardedToo() throws IOException {
    QuantizationPlan plan = planWithABadWeight();
    ArtifactStore late =
        new WatchedStore(store()) {
          @Override
          public ObjectWriter create(String key, long size) {
            if (!key.endsWith(".gguf") || !key.contains("model-00001-")) {
              return super.create(key, size);
            }
            assertThatThrownBy(() -> new CountDownLatch(1).await(20, TimeUnit.SECONDS))
                .isInstanceOf(InterruptedException.class);
            createIfAbsent(key, new byte[1]);
            throw new StoreException("Interrupted after the file was stored.");
          }
        };

    assertThatThrownBy(() -> Quantizer.builder().threads(8).build().run(plan, late))
        .isInstanceOf(InvalidModelException.class);

    assertThat(files()).isEmpty();
  }

  @Test
  void aBadWeightInOneLaneEndsAllAndLeavesNothing() throws IOException {
    QuantizationPlan plan = planWithABadWeight();

    assertThatThrownBy(() -> Quantizer.builder().threads(8).build().run(plan, store()))
        .isInstanceOf(InvalidModelException.class);

    assertThat(files()).isEmpty();
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().startsWith("modelberth-quantize"));
  }

  @ParameterizedTest
  @CsvSource({"QWEN3_MOE, false", "GLM4_MOE, true", "DEEPSEEK_V3, false"})
  void fetchesAMixtureOfExpertsOnce(Family family, boolean fused) throws IOException {
    TinyModels tiny = TinyModels.of(family).shards(3);
    Path model = write(fused ? tiny.fusedExperts() : tiny);
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source();
        Stream<Path> sources = Files.list(model)) {
      QuantizationPlan plan = Quantizer.create().plan(source.resolve("acme/tiny"), Recipe.q8());
      long planned = hub.bytesServed();

      Artifact artifact = Quantizer.create().run(plan, store()).artifact();

      assertThat(hub.bytesServed() - planned)
          .isLessThanOrEqualTo(sources.mapToLong(file -> file.toFile().length()).sum());
      assertThat(artifact.files()).isEqualTo(Quantized.of(model, Recipe.q8()).artifact().files());
    }
  }

  @Test
  void continuesAKilledGgufUpload() throws Exception {
    Path model = write(TinyModels.of(Family.QWEN3_MOE));
    String root = temp.resolve("artifacts").toString();
    assertThat(
            JavaProcess.of(
                    QuantizerTest.DiesLate.class, model.toString(), root, "{\"name\": \"q8_0\"}")
                .start()
                .waitFor())
        .isEqualTo(QuantizerTest.DiesLate.KILLED);
    QuantizationPlan plan = Quantized.plan(model, Recipe.q8(), 1);
    List<Long> progress = new ArrayList<>();

    Artifact artifact =
        Quantizer.builder()
            .progress((done, total) -> progress.add(done))
            .build()
            .run(plan, store())
            .artifact();

    assertThat(progress.get(0)).isGreaterThan(plan.sourceBytes() / 2);
    assertThat(progress).isSorted().endsWith(plan.sourceBytes());
    assertThat(artifact.files()).isEqualTo(Quantized.of(model, Recipe.q8()).artifact().files());
    assertThat(files()).noneMatch(file -> file.toString().matches(".*(partial|checkpoint).*"));
  }

  @Test
  void anUploadThatIsInterruptedTwiceFetchesOnlyTheRest() {
    Path model = write(TinyModels.of(Family.LLAMA).with("'num_hidden_layers': 8").shards(8));
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source()) {
      QuantizationPlan plan = Quantizer.create().plan(source.resolve("acme/tiny"), Recipe.q8());
      interrupt(plan, store(), 0.4);
      interrupt(plan, store(), 0.8);
      long before = hub.bytesServed();

      Artifact artifact = Quantizer.create().run(plan, store()).artifact();

      assertThat(hub.bytesServed() - before).isLessThan(plan.sourceBytes() / 3);
      assertThat(artifact.files()).isEqualTo(Quantized.of(model, Recipe.q8()).artifact().files());
    }
  }

  @Test
  void keepsNothingOfASourceFileThatWasNotVerifiedYet() throws IOException {
    Path model = write(TinyModels.of(Family.LLAMA).with("'num_hidden_layers': 8"));
    Path weights = model.resolve("model.safetensors");
    byte[] right = Files.readAllBytes(weights);
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source()) {
      QuantizationPlan plan = Quantizer.create().plan(source.resolve("acme/tiny"), Recipe.bf16());
      byte[] wrong = right.clone();
      wrong[100_000] ^= 1;
      Files.write(weights, wrong);
      interrupt(plan, store(), 0.6);
      Files.write(weights, right);

      assertThat(Quantizer.create().run(plan, store()).artifact().files())
          .isEqualTo(Quantized.of(model, Recipe.bf16()).artifact().files());
    }
  }

  @Test
  void whatWasDamagedWhileItWaitedIsNeverCommitted() throws IOException {
    Path model = write(TinyModels.of(Family.QWEN3_MOE));
    QuantizationPlan plan = Quantized.plan(model, Recipe.q8(), 1);
    interrupt(plan, store(), 0.6);
    Path partial =
        files().stream()
            .filter(file -> file.toString().contains(".partial-"))
            .findFirst()
            .orElseThrow();
    byte[] bytes = Files.readAllBytes(partial);
    bytes[bytes.length / 4] ^= 1;
    Files.write(partial, bytes);

    assertThatThrownBy(() -> Quantizer.create().run(plan, store()))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining("was damaged");

    assertThat(Quantizer.create().run(plan, store()).artifact().files())
        .isEqualTo(Quantized.of(model, Recipe.q8()).artifact().files());
  }

  @Test
  void aSweepRemovesAnUploadThatNobodyContinued() throws IOException {
    interrupt(Quantized.plan(write(TinyModels.of(Family.QWEN3_MOE)), Recipe.q8(), 1), store(), 0.6);

    assertThat(Artifacts.in(store()).sweep(Duration.ofHours(1))).isZero();
    assertThat(Artifacts.in(store()).sweep(Duration.ofSeconds(-5))).isEqualTo(2);
    assertThat(files()).isEmpty();
  }

  @Test
  @Tag("integration")
  void continuesInS3FromTheStoredParts() {
    Path model = write(TinyModels.of(Family.LLAMA).with("'num_hidden_layers': 24").shards(12));
    try (Minio minio = Minio.start(temp.resolve("minio"));
        S3Store s3 =
            minio
                .store("s3://" + minio.newBucket())
                .partSize(5 << 20)
                .parallelParts(1)
                .resumeAfter(Duration.ofMillis(500))
                .build();
        LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source()) {
      QuantizationPlan plan = Quantizer.create().plan(source.resolve("acme/tiny"), Recipe.bf16());
      interrupt(plan, s3, 0.85);
      long before = hub.bytesServed();

      Artifact artifact = Quantizer.create().run(plan, s3).artifact();

      assertThat(hub.bytesServed() - before).isLessThan(plan.sourceBytes() / 2);
      assertThat(artifact.files()).isEqualTo(Quantized.of(model, Recipe.bf16()).artifact().files());
      assertThat(Artifacts.in(s3).verify(artifact)).isEmpty();
      assertThat(s3.abortUnfinished(Instant.now())).isZero();
    }
  }

  private static void interrupt(QuantizationPlan plan, ArtifactStore store, double after) {
    Quantizer interrupted =
        Quantizer.builder()
            .progress(
                (done, total) -> {
                  if (done > after * total) {
                    Thread.currentThread().interrupt();
                  }
                })
            .build();
    assertThatThrownBy(() -> interrupted.run(plan, store)).isInstanceOf(RuntimeException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.walk(temp.resolve("artifacts"))) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}
