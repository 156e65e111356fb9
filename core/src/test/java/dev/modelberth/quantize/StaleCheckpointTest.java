package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.fixtures.TinyWeights.Weight;
import dev.modelberth.internal.Digests;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.ArtifactUpload;
import dev.modelberth.store.Artifacts;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Checkpoints whose config says something else than their tensors, or than transformers makes of
 * it.
 */
class StaleCheckpointTest {
  @TempDir Path folder;

  private Path write(String name) {
    Path model = folder.resolve(name);
    return switch (name) {
      case "plain" -> TinyModels.llama(model);
      case "experts" -> TinyModels.of(Family.GLM4_MOE).write(model);
      case "vision" -> TinyModels.of(Family.MISTRAL_3).transformers5().write(model);
      case "copied head" ->
          TinyModels.of(Family.LLAMA)
              .editWeights(it -> it.put("lm_head.weight", it.get("model.embed_tokens.weight")))
              .write(model);
      case "other head" ->
          TinyModels.of(Family.LLAMA)
              .editWeights(it -> it.put("lm_head.weight", new Weight(512, 256)))
              .write(model);
      case "trained head" -> ConformanceModels.trainedHead().write(model);
      case "adapter beside" -> TinyAdapters.llama().write(TinyModels.llama(model), "acme/base");
      case "default window" ->
          TinyModels.of(Family.MISTRAL)
              .with("'max_position_embeddings': 8192")
              .editConfig(it -> it.remove("sliding_window"))
              .write(model);
      case "other type" ->
          TinyModels.of(Family.MISTRAL)
              .editConfig(it -> it.putArray("architectures").add("LlamaForCausalLM"))
              .write(model);
      case "empty scaling" ->
          TinyModels.of(Family.LLAMA_3_1)
              .transformers5()
              .editConfig(it -> it.putObject("rope_scaling"))
              .write(model);
      default -> ConformanceModels.byName().get(name).write(model);
    };
  }

  /** The ids are those that Modelberth 1.0.0 gives these folders. */
  @ParameterizedTest
  @CsvSource({
    "plain, w4a16-a52f65ea7a8e2c317fb3, true",
    "plain, q8_0-3ebe7c52b28a457b5294, true",
    "plain, as-is-41bd11f4af8fb72ea16f, true",
    "experts, q4_k_m-c11e11148e61b527c5a7, true",
    "vision, fp8-be5b55af91ef29bd0606, true",
    "copied head, q8_0-41b06737cccdaf2cb2cb, true",
    "other head, w4a16-a243ef1a04aa9578202b, true",
    "other head, as-is-99e5521e28da736e6eff, false",
    "trained head, q8_0-ed58c13f6b7e7662c626, false",
    "trained head, w4a16-8b8d0298c9eedc4f8991, false",
    "adapter beside, q8_0-3ebe7c52b28a457b5294, false",
    "adapter beside, as-is-41bd11f4af8fb72ea16f, false",
    "default window, w4a16-072c7ee77aa4cf81a524, true",
    "default window, q8_0-19d57e6c4ffbb9db21c1, false",
    "other type, fp8-e55bf30e57e405438260, false",
    "empty scaling, q8_0-245b228fbd1259f15259, false",
    "qwen2-yarn, q8_0-4d53a3049850ad2ea72d, true",
    "qwen2-yarn-from-the-top, q8_0-a5091e8773d6cc316d7a, false",
    "qwen2-yarn-from-the-top, fp8-08defcd6169a3b1beff7, true"
  })
  void reusesWhatVersion1StoredUnlessThatWasAnotherModel(
      String model, String oldId, boolean right) {
    ArtifactStore store = ArtifactStore.folder(folder.resolve("store"));
    ArtifactUpload old = Artifacts.in(store).upload(oldId);
    old.write("stand-in", new byte[1]);
    old.commit(ArtifactFormat.GGUF, List.of("stand-in"), Map.of());
    Recipe recipe = Recipe.named(oldId.substring(0, oldId.lastIndexOf('-')));

    Quantizer.Result result =
        Quantizer.create().run(Quantized.plan(write(model), recipe, 1), store);

    assertThat(result.reused()).isEqualTo(right);
    assertThat(Artifacts.in(store).find(oldId)).isPresent();
  }

  @Test
  void anAdapterBesideItsBaseGetsANewIdThoughItsCommitIsTheSame() {
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/both", write("adapter beside"));
        ModelSource source = hub.source()) {
      ModelSnapshot snapshot = source.resolve("acme/both");
      String old =
          Digests.sha256(
              String.join("\n", "1", "acme/both", snapshot.identity(), Recipe.q8().toJson(), ""));

      assertThat(Quantizer.create().plan(snapshot, Recipe.q8()).artifactId())
          .startsWith("q8_0-")
          .isNotEqualTo("q8_0-" + old.substring(0, 20));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"w4a16", "as-is"})
  void keepsAHeadThatDiffersInFiveRows(String recipe) {
    Quantized result = Quantized.of(write("trained head"), Recipe.named(recipe));

    assertThat(result.weights("lm_head"))
        .isEqualTo(ConformanceModels.trainedHead().weights().get("lm_head.weight").values());
    assertThat(result.json("config.json").get("tie_word_embeddings").asBoolean()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"q8_0", "fp8", "as-is"})
  void correctsWhatTrainersLeaveInAConfig(String recipe) {
    Path model =
        TinyModels.of(Family.MISTRAL)
            .editConfig(
                config -> {
                  config.putArray("architectures").add("FSDPMistralForCausalLM");
                  config
                      .putObject("quantization_config")
                      .put("quant_method", "bitsandbytes")
                      .put("load_in_4bit", true);
                })
            .write(folder.resolve("model"));

    JsonNode config = Quantized.of(model, Recipe.named(recipe)).json("config.json");

    assertThat(config.at("/architectures/0").asText()).isEqualTo("MistralForCausalLM");
    assertThat(config.toString()).doesNotContain("bitsandbytes");
  }

  @Test
  void theTensorsSettleTheTaskTheLabelsAndTheVocabulary() {
    Path model =
        TinyModels.of(Family.LLAMA_REWARD)
            .editConfig(
                config -> {
                  config.put("vocab_size", 500).remove("id2label");
                  config.putArray("architectures").add("LlamaForCausalLM");
                })
            .write(folder.resolve("model"));

    JsonNode config = Quantized.of(model, Recipe.fp8()).json("config.json");

    assertThat(ModelInfo.of(Quantized.snapshot(model)).classifier()).isTrue();
    assertThat(config.get("id2label")).hasSize(1);
    assertThat(config.get("vocab_size").asInt()).isEqualTo(512);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          LLAMA     | fp8  | 'model_type': 'granite'                  | goes by its model_type, granite
          LLAMA     | fp8  | 'partial_rotary_factor': 0.5             | partial_rotary_factor
          QWEN2     | q8_0 | 'use_sliding_window': true, 'max_window_layers': 1 | use_sliding_window
          QWEN3_MOE | q8_0 | 'use_sliding_window': true, 'max_window_layers': 9 | use_sliding_window
          GEMMA2    | q8_0 | 'query_pre_attn_scalar': 144             | query_pre_attn_scalar
          GEMMA2    | q8_0 | 'attn_logit_softcapping': null           | logit cap
          GEMMA2    | fp8  | 'tie_word_embeddings': false             | train with the two tied
          GEMMA3    | q8_0 | 'hidden_activation': 'relu'              | hidden_activation
          DEEPSEEK_V3 | fp8 | 'rope_interleave': false                | rope_interleave
          """)
  void refusesWhatAnEngineWouldRunAsAnotherModel(
      Family family, String recipe, String setting, String message) {
    Path model = TinyModels.of(family).with(setting).write(folder);

    assertThatThrownBy(() -> Quantized.plan(model, Recipe.named(recipe), 1))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContaining(message);
  }
}
