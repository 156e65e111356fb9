package dev.modelberth.quantize;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelReadException;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.store.StoreException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantizerTest {
  private static final Recipe SHARDED = Recipe.w4a16().shardSize(200_000);

  private final Quantizer quantizer = Quantizer.create();

  @TempDir Path temp;

  private ArtifactStore store() {
    return ArtifactStore.folder(temp.resolve("artifacts"));
  }

  private Path write(TinyModels model) {
    return model.write(temp.resolve("model"));
  }

  @AfterEach
  void leavesNoThread() {
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().startsWith("modelberth-quantize"));
  }

  /** Stored artifacts are trusted by their id. If a hash here changes, raise WRITER_VERSION. */
  @ParameterizedTest
  @CsvSource({
    "bf16, da143f572ffa",
    "q8_0, 58d1b4b5c5c2",
    "q4_0, 91f658c8cbef",
    "q4_k_m, 3612a460106f",
    "w4a16, d689cf62e273",
    "w8a16, 70e4beff0365",
    "fp8, 29c7e428c2d3"
  })
  void givesThePinnedBytesWithAnyThreadsFromAnySource(String name, String sha256) {
    // The embedding is several pieces long, and is cut at other rows when it comes from the Hub.
    Path model = write(TinyModels.of(Family.GLM4_MOE).with("'vocab_size': 2500").shards(2));
    Recipe recipe = Recipe.named(name);
    Artifact alone =
        Quantizer.builder()
            .threads(1)
            .build()
            .run(Quantized.plan(model, recipe, 1), store())
            .artifact();

    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source()) {
      Quantizer wide = Quantizer.builder().threads(7).build();
      Quantizer.Result result = wide.run(wide.plan(source.resolve("acme/tiny"), recipe), store());

      assertThat(result.reused()).isFalse();
      assertThat(result.artifact().files()).isEqualTo(alone.files());
    }
    assertThat(QuantizationPlan.WRITER_VERSION).isEqualTo(1);
    assertThat(alone.files().get(0).sha256()).startsWith(sha256);
  }

  @Test
  void recordsTheSourceAndTheRuleInTheManifest() {
    Path model = write(TinyModels.of(Family.LLAMA));

    assertThat(Quantized.of(model, Recipe.w4a16()).artifact().facts())
        .containsEntry("source", model.toString())
        .containsEntry("recipe", "w4a16")
        .containsEntry("group_size", "128")
        .containsEntry("rule", "signed scale, folded columns")
        .containsEntry("parameters", "1312000");
    assertThat(Quantized.of(model, Recipe.w4a16().plain()).artifact().facts())
        .containsEntry("rule", "plain");
  }

  @Test
  void reusesAnArtifactOfTheSameContentAndRecipeOnly() {
    Path model = write(TinyModels.of(Family.LLAMA));
    Path copy = TinyModels.llama(temp.resolve("copy"));
    Path other = TinyModels.of(Family.LLAMA).seed(2).write(temp.resolve("other"));

    assertThat(reused(model, Recipe.w4a16())).isFalse();
    assertThat(reused(copy, Recipe.w4a16().groupSize(128))).isTrue();
    assertThat(reused(other, Recipe.w4a16())).isFalse();
    assertThat(reused(model, Recipe.w4a16().groupSize(64))).isFalse();
    assertThat(reused(model, Recipe.w4a16().folding(false))).isFalse();
  }

  private boolean reused(Path model, Recipe recipe) {
    return quantizer.run(Quantized.plan(model, recipe, 1), store()).reused();
  }

  @ParameterizedTest
  @CsvSource({
    "w4a16, LLAMA, 1.5",
    "w4a16, QWEN3_MOE, 1.5",
    "w8a16, QWEN3, 1.1",
    "q8_0, LLAMA, 1.1"
  })
  void plansFromHeadersAndFetchesLittleMoreThanTheSource(
      String recipe, Family family, double most) {
    Path model = write(TinyModels.of(family).shards(2));
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source()) {
      QuantizationPlan plan = quantizer.plan(source.resolve("acme/tiny"), Recipe.named(recipe));
      assertThat(hub.bytesServed()).isLessThan(plan.sourceBytes() / 10);

      Artifact artifact = quantizer.run(plan, store()).artifact();

      assertThat(hub.bytesServed()).isLessThan((long) (most * plan.sourceBytes()));
      assertThat(artifact.files())
          .map(file -> new QuantizationPlan.File(file.name(), file.size()))
          .isEqualTo(plan.files());
    }
  }

  @Test
  void smallTensorsShareARequest() {
    Path model = write(TinyModels.of(Family.QWEN2));
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source()) {
      QuantizationPlan plan = quantizer.plan(source.resolve("acme/tiny"), Recipe.q8());
      int planned = hub.requests().size();

      quantizer.run(plan, store());

      // One for the header, which the hash covers, and at most two for each 4 MB of weights.
      assertThat(hub.requests().stream().skip(planned))
          .filteredOn(request -> request.endsWith(".safetensors"))
          .hasSizeBetween(1, 3 + (int) (plan.sourceBytes() >> 21));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 40})
  void podsWriteEachFileOnceAndTheSameBytesAsOneProcess(int pods) {
    Path model = write(TinyModels.of(Family.QWEN3_MOE).shards(3));
    QuantizationPlan plan = Quantized.plan(model, SHARDED, 1);
    List<Long> work = new ArrayList<>();

    for (int pod = pods - 1; pod >= 0; pod--) {
      AtomicLong done = new AtomicLong();
      Quantizer counting = Quantizer.builder().progress((bytes, total) -> done.set(bytes)).build();
      counting.runShare(plan, store(), pod, pods);
      work.add(done.get());
    }

    assertThat(quantizer.commit(plan, store()).files())
        .isEqualTo(Quantized.of(model, SHARDED).artifact().files());
    assertThat(work.stream().mapToLong(Long::longValue).sum()).isEqualTo(plan.sourceBytes());
    assertThat(work).allMatch(bytes -> bytes < 0.6 * plan.sourceBytes());
  }

  @Test
  void doesNotCommitWhileAShareIsMissing() {
    QuantizationPlan plan = Quantized.plan(write(TinyModels.of(Family.LLAMA)), SHARDED, 1);
    quantizer.runShare(plan, store(), 0, 2);

    assertThatThrownBy(() -> quantizer.commit(plan, store())).isInstanceOf(StoreException.class);
    assertThat(Artifacts.in(store()).find(plan.artifactId())).isEmpty();
  }

  @Test
  void continuesAKilledUploadFromItsFinishedFiles() throws Exception {
    Path model = write(TinyModels.of(Family.QWEN3_MOE));
    String root = temp.resolve("artifacts").toString();
    assertThat(
            JavaProcess.of(DiesLate.class, model.toString(), root, SHARDED.toJson())
                .start()
                .waitFor())
        .isEqualTo(DiesLate.KILLED);
    QuantizationPlan plan = Quantized.plan(model, SHARDED, 1);
    assertThat(Artifacts.in(store()).find(plan.artifactId())).isEmpty();
    List<Long> progress = new ArrayList<>();

    Quantizer watched = Quantizer.builder().progress((done, total) -> progress.add(done)).build();
    Artifact artifact = watched.run(plan, store()).artifact();

    assertThat(progress.get(0)).isGreaterThan(plan.sourceBytes() / 2);
    assertThat(progress).isSorted().endsWith(plan.sourceBytes());
    assertThat(artifact.files()).isEqualTo(Quantized.of(model, SHARDED).artifact().files());
  }

  /** Stops dead, with no clean-up, three quarters of the way through. */
  static final class DiesLate {
    static final int KILLED = 137;

    public static void main(String[] args) {
      Quantizer.builder()
          .threads(2)
          .progress(
              (done, total) -> {
                if (done > 0.75 * total) {
                  Runtime.getRuntime().halt(KILLED);
                }
              })
          .build()
          .run(
              Quantized.plan(Path.of(args[0]), Recipe.parse(args[2]), 1),
              ArtifactStore.folder(Path.of(args[1])));
    }
  }

  @Test
  void anInterruptEndsTheRunAndKeepsWhatIsFinished() {
    QuantizationPlan plan = Quantized.plan(write(TinyModels.of(Family.LLAMA)), SHARDED, 1);
    Quantizer interrupted =
        Quantizer.builder()
            .threads(2)
            .progress(
                (done, total) -> {
                  if (done > total / 2) {
                    Thread.currentThread().interrupt();
                  }
                })
            .build();

    assertThatThrownBy(() -> interrupted.run(plan, store())).isInstanceOf(RuntimeException.class);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(Artifacts.in(store()).find(plan.artifactId())).isEmpty();
    assertThat(Artifacts.in(store()).upload(plan.artifactId()).finished(plan.files().get(0).name()))
        .isPresent();
  }

  @Test
  void anInterruptEndsARunThatWaitsForAStalledHub() throws Exception {
    CountDownLatch never = new CountDownLatch(1);
    try (LoopbackHub hub =
            LoopbackHub.start().serve("acme/tiny", write(TinyModels.of(Family.LLAMA)));
        ModelSource source = hub.source()) {
      QuantizationPlan plan = quantizer.plan(source.resolve("acme/tiny"), SHARDED);
      FutureTask<?> run = new FutureTask<>(() -> quantizer.run(plan, store()));
      Thread caller = new Thread(run);
      hub.fault(
          exchange -> {
            caller.interrupt();
            try {
              never.await();
            } catch (InterruptedException hubClosed) {
              Thread.currentThread().interrupt();
            }
            return true;
          });

      caller.start();

      assertThatThrownBy(() -> run.get(20, SECONDS)).isInstanceOf(ExecutionException.class);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "q8_0, self_attn.v_proj, NaN, NaN",
    "bf16, mlp.up_proj, -Infinity, -Infinity",
    "w4a16, self_attn.v_proj, NaN, NaN",
    "w4a16, mlp.down_proj, Infinity, Infinity",
    "q4_0, mlp.up_proj, 1048576, 1048576.0"
  })
  void namesAnUnusableWeightAndLeavesNothing(String name, String module, float bad, String shown)
      throws IOException {
    String tensor = "model.layers.1." + module + ".weight";
    Path model =
        write(
            TinyModels.of(Family.LLAMA)
                .editWeights(
                    all -> all.get(tensor).values()[2 * all.get(tensor).shape()[1] + 5] = bad));
    Recipe recipe = name.equals("w4a16") ? SHARDED : Recipe.named(name);

    assertThatThrownBy(() -> quantizer.run(Quantized.plan(model, recipe, 1), store()))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageStartingWith(
            tensor + " in model.safetensors holds " + shown + " at row 2, column 5.");
    assertStoreIsEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"w4a16", "q8_0", "as-is"})
  void aDownloadWithOneWrongBitLeavesNothing(String name) throws IOException {
    Path model = write(TinyModels.of(Family.QWEN3_MOE));
    Recipe recipe = name.equals("w4a16") ? SHARDED : Recipe.named(name);
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source()) {
      byte[] weights = Files.readAllBytes(model.resolve("model.safetensors"));
      weights[100_000] ^= 1;
      Files.write(model.resolve("model.safetensors"), weights);
      QuantizationPlan plan = quantizer.plan(source.resolve("acme/tiny"), recipe);

      assertThatThrownBy(() -> quantizer.run(plan, store()))
          .isInstanceOf(ModelReadException.class)
          .hasMessageContaining("model.safetensors from acme/tiny is corrupt");
    }
    assertStoreIsEmpty();
  }

  private void assertStoreIsEmpty() throws IOException {
    try (Stream<Path> files = Files.walk(temp.resolve("artifacts"))) {
      assertThat(files.filter(Files::isRegularFile)).isEmpty();
    }
  }
}
