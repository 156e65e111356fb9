package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.Imatrices;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.quantize.internal.streaming.Transfer;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.DoubleSummaryStatistics;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Our GGUF files in the real llama-server, against what transformers computes from the source. */
@Tag("integration")
class LogitConformanceTest {
  /** llama.cpp rounds activations to BF16 before a BF16 matrix, and transformers ran in F32. */
  private static final double BF16_NOISE = 0.05;

  @TempDir Path folder;

  static Stream<String> chatModels() {
    return Stream.concat(
            ConformanceModels.byName().keySet().stream(),
            ConformanceModels.adapters().keySet().stream())
        .filter(name -> !name.matches(".*_(classifier|reward)"));
  }

  @ParameterizedTest
  @MethodSource("chatModels")
  void givesTransformersLogProbabilities(String name) throws IOException {
    assertThat(errors(tiny(name), Recipe.bf16(), name).getMax()).isLessThan(BF16_NOISE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "llama_3_1",
        "qwen3",
        "qwen3_moe-v5-fused",
        "glm4_moe",
        "gemma2",
        "phi3",
        "deepseek_v3",
        "dora"
      })
  void staysCloseInEightBits(String name) throws IOException {
    assertThat(errors(tiny(name), Recipe.q8(), name).getAverage()).isLessThan(0.1);
  }

  /** A calibrated recipe's factors, on weights that are not rounded to four bits afterwards. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "llama_3_1",
        "qwen2",
        "qwen3_moe-v5-fused",
        "glm4_moe",
        "gemma2",
        "phi3",
        "deepseek_v3",
        "dora"
      })
  void calibratedFoldingLeavesTheFunctionAsItWas(String name) throws IOException {
    Path model = tiny(name);
    QuantizationPlan exact = Quantized.plan(model, Recipe.bf16(), 1);
    Path imatrix = new Imatrices(exact.snapshot()).write(folder.resolve("imatrix"));
    QuantizationPlan calibrated = Quantized.plan(model, Recipe.q4().calibration(imatrix), 1);
    Artifacts store = Artifacts.in(ArtifactStore.folder(folder.resolve("store")));

    new Transfer(
            exact.snapshot(),
            calibrated.layout().foldingGroups(),
            calibrated.importance(),
            exact.layout().files(),
            store.upload("folded"),
            2,
            done -> {})
        .run();

    Path folded = Path.of(store.location("folded"));
    assertThat(errors(folded, name).getMax()).isLessThan(2 * BF16_NOISE);
    assertThat(GgufFile.tensors(folded.resolve("model.gguf")).get("blk.0.attn_norm.weight"))
        .isNotEqualTo(
            GgufFile.tensors(Quantized.of(model, Recipe.bf16()).folder().resolve("model.gguf"))
                .get("blk.0.attn_norm.weight"));
  }

  @Test
  void loadsAModelInShards() throws IOException {
    Recipe sharded = Recipe.bf16().shardSize(1_000_000);

    assertThat(Quantized.plan(tiny("glm4_moe"), sharded, 1).files())
        .filteredOn(file -> file.name().endsWith(".gguf"))
        .hasSizeGreaterThan(2);
    assertThat(errors(source(), sharded, "glm4_moe").getMax()).isLessThan(BF16_NOISE);
  }

  @Test
  void givesTransformersLogProbabilitiesForTheRealModel() throws IOException {
    Path model = Checkout.model(Checkout.CHAT_MODEL);

    assertThat(errors(model, Recipe.bf16(), "smollm2").getMax()).isLessThan(2 * BF16_NOISE);
  }

  @Test
  void givesPeftsLogProbabilitiesForARealAdapter() throws IOException {
    Path base = Checkout.model(Checkout.CHAT_MODEL);
    Path adapter = Files.createDirectories(source());
    Path trained = Checkout.root().resolve("core/src/test/resources/conformance/smollm2-lora");
    Files.copy(
        trained.resolve("adapter_model.safetensors"), adapter.resolve("adapter_model.safetensors"));
    Files.writeString(
        adapter.resolve("adapter_config.json"),
        Files.readString(trained.resolve("adapter_config.json"))
            .replace(Checkout.CHAT_MODEL, base.toString()));

    assertThat(errors(adapter, Recipe.bf16(), "smollm2-lora").getMax()).isLessThan(4 * BF16_NOISE);
  }

  /** Open-Athena/MarinFold#184 is this mistake. It loads, so only the numbers can show it. */
  @Test
  void wouldNoticeAnIgnoredRopeTheta() throws IOException {
    Path wrong = TinyModels.of(Family.QWEN3).with("'rope_theta': 10000").write(source());

    assertThat(errors(wrong, Recipe.bf16(), "qwen3").getMax()).isGreaterThan(10 * BF16_NOISE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"bert_classifier", "llama_reward", "qwen3_reward", "gemma2_reward", "lora_reward"})
  void poolsTheVectorThatAClassifiersHeadExpects(String name) throws IOException {
    Path artifact = ConformanceModels.quantize(tiny(name), Recipe.bf16(), folder.resolve("store"));
    JsonNode golden = ReferenceServer.golden("logits.json").required(name);

    try (ReferenceServer server = new ReferenceServer(artifact, "--embeddings")) {
      JsonNode pooled = server.pooled(golden.get("prompt"));

      assertThat(golden.get("pooled")).isNotEmpty();
      for (int i = 0; i < golden.get("pooled").size(); i++) {
        assertThat(pooled.get(i).asDouble())
            .isCloseTo(golden.get("pooled").get(i).asDouble(), within(BF16_NOISE));
      }
    }
  }

  private Path source() {
    return folder.resolve("source");
  }

  private Path tiny(String name) {
    TinyModels model = ConformanceModels.byName().get(name);
    return model == null
        ? ConformanceModels.adapters().get(name).writeWithBase(source())
        : model.write(source());
  }

  /** How far the server is from transformers, over its likeliest tokens after each prompt. */
  private DoubleSummaryStatistics errors(Path model, Recipe recipe, String goldenName)
      throws IOException {
    return errors(ConformanceModels.quantize(model, recipe, folder.resolve("store")), goldenName);
  }

  private static DoubleSummaryStatistics errors(Path artifact, String goldenName)
      throws IOException {
    DoubleSummaryStatistics errors = new DoubleSummaryStatistics();
    try (ReferenceServer server = new ReferenceServer(artifact)) {
      for (JsonNode golden : ReferenceServer.golden("logits.json").required(goldenName)) {
        Map<Integer, Double> served = server.next(golden.get("prompt"));
        assertThat(served).isNotEmpty();
        for (Map.Entry<String, JsonNode> token : golden.get("next").properties()) {
          double actual = served.getOrDefault(Integer.valueOf(token.getKey()), -20.0);
          errors.accept(Math.abs(actual - token.getValue().asDouble()));
        }
      }
    }
    assertThat(errors.getCount()).isPositive();
    return errors;
  }
}
