package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactFile;
import dev.modelberth.store.ArtifactFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AsIsTest {
  private static final Recipe PREFERRING = Recipe.w4a16().preferExisting(true);

  @TempDir Path temp;

  private Path original() {
    return TinyModels.of(Family.QWEN3_MOE).write(temp.resolve("model"));
  }

  private Path w4a16() {
    return Quantized.of(original(), Recipe.w4a16()).folder();
  }

  @Test
  void copiesAnUnknownArchitectureByteForByte() throws IOException {
    Path model =
        TinyModels.of(Family.LLAMA)
            .shards(2)
            .editConfig(config -> config.putArray("architectures").add("NovelForCausalLM"))
            .write(temp.resolve("model"));
    Files.writeString(model.resolve("consolidated.safetensors"), "a second copy of the weights");

    Quantized copy = Quantized.of(model, Recipe.asIs());

    assertThat(copy.artifact().format()).isEqualTo(ArtifactFormat.SAFETENSORS);
    assertThat(copy.artifact().files())
        .map(ArtifactFile::name)
        .contains("config.json", "model-00002-of-00002.safetensors", "tokenizer.json")
        .doesNotContain("consolidated.safetensors")
        .allSatisfy(
            name ->
                assertThat(copy.folder().resolve(name))
                    .hasSameBinaryContentAs(model.resolve(name)));
  }

  @Test
  void givesMixtralsFusedExpertsTheNamesThatVllmLoads() {
    Path published = TinyModels.of(Family.MIXTRAL).write(temp.resolve("published"));
    Path fused =
        TinyModels.of(Family.MIXTRAL).transformers5().fusedExperts().write(temp.resolve("fused"));

    Quantized copy = Quantized.of(published, Recipe.asIs());
    Quantized renamed = Quantized.of(fused, Recipe.asIs());

    assertThat(renamed.tensors().keySet())
        .contains("model.layers.0.block_sparse_moe.experts.0.w1.weight")
        .isEqualTo(copy.tensors().keySet())
        .allSatisfy(name -> assertThat(renamed.tensor(name)).isEqualTo(copy.tensor(name)));
  }

  @Test
  void refusesGroupsThatTheGpuCountWouldCut() {
    Path model = w4a16();

    assertThat(Quantized.plan(model, Recipe.asIs(), 1).format())
        .isEqualTo(ArtifactFormat.COMPRESSED_TENSORS);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Quantized.plan(model, Recipe.asIs(), 2))
        .withMessageContaining("each GPU gets 64 of an expert's 128 columns");
  }

  /** Report 7: asymmetric experts quantize well, and then vLLM asserts. */
  @Test
  void warnsOfAsymmetricExpertsWhilePlanning() throws IOException {
    Path config = w4a16().resolve("config.json");
    assertThat(Quantized.plan(config.getParent(), Recipe.asIs(), 1).warnings()).isEmpty();
    Files.writeString(
        config, Files.readString(config).replaceAll("(\"symmetric\" *: *)true", "$1false"));

    assertThat(Quantized.plan(config.getParent(), Recipe.asIs(), 1).warnings())
        .singleElement()
        .asString()
        .contains("asymmetrically", "vLLM");
  }

  @Test
  void prefersAnExistingRepository() {
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", original())) {
      assertThat(plan(hub, PREFERRING, 1).recipe()).isEqualTo(Recipe.w4a16().groupSize(128));
      hub.serve("acme/tiny-W4A16", w4a16());

      QuantizationPlan plan = plan(hub, PREFERRING, 1);

      assertThat(plan.snapshot().repository()).isEqualTo("acme/tiny-W4A16");
      assertThat(plan.recipe()).isEqualTo(Recipe.asIs());
      assertThat(plan.model().parameters())
          .isEqualTo(plan(hub, Recipe.w4a16(), 1).model().parameters());
      assertThat(plan(hub, Recipe.w4a16(), 1).snapshot().repository()).isEqualTo("acme/tiny");
    }
  }

  @Test
  void quantizesAfterAllAndSaysWhyWhenTheExistingOneDoesNotFit() {
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", original())) {
      hub.serve("acme/tiny-W4A16", w4a16());
      assertPassedOver(plan(hub, PREFERRING, 2), "on 2 GPUs");
      assertPassedOver(plan(hub, PREFERRING.groupSize(64), 1), "Its group size is 128");

      hub.serve("acme/tiny-W4A16", original());
      assertPassedOver(plan(hub, PREFERRING, 1), "does not hold 4-bit");

      Path other = TinyModels.of(Family.QWEN3).write(temp.resolve("other"));
      hub.serve("acme/tiny-W4A16", Quantized.of(other, Recipe.w4a16()).folder());
      assertPassedOver(plan(hub, PREFERRING, 1), "another model");
    }
  }

  private static void assertPassedOver(QuantizationPlan plan, String reason) {
    assertThat(plan.snapshot().repository()).isEqualTo("acme/tiny");
    assertThat(plan.recipe().name()).isEqualTo("w4a16");
    assertThat(plan.warnings().get(0)).startsWith("acme/tiny-W4A16 is not used.").contains(reason);
  }

  private static QuantizationPlan plan(LoopbackHub hub, Recipe recipe, int gpus) {
    try (ModelSource source = hub.source()) {
      return Quantizer.create().plan(source, source.resolve("acme/tiny"), recipe, gpus);
    }
  }
}
