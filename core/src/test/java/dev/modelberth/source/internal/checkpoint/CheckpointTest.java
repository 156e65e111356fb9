package dev.modelberth.source.internal.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.fixtures.TinyWeights.Weight;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSource;
import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.JsonFiles;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CheckpointTest {
  private static final String EMBEDDING = "model.embed_tokens.weight";
  private static final String OUTPUT = "lm_head.weight";

  @TempDir Path folder;
  private final TinyModels llama = TinyModels.of(Family.LLAMA);

  /** vllm-project/vllm#6758. */
  @Test
  void dropsAStoredCopyOfTheTiedEmbedding() {
    Checkpoint checkpoint = open(llama.editWeights(it -> it.put(OUTPUT, it.get(EMBEDDING))));

    assertThat(checkpoint.tied()).isTrue();
    assertThat(checkpoint.tensors()).extracting(Tensor::role).doesNotContain(Role.OUTPUT);
    assertThat(checkpoint.notes()).isEmpty();
  }

  @Test
  void keepsAnOutputThatWasTrainedApartFromItsTiedEmbedding() throws IOException {
    Checkpoint checkpoint = open(llama.editWeights(it -> it.put(OUTPUT, new Weight(512, 256))));

    assertThat(checkpoint.tensors()).extracting(Tensor::name).contains(OUTPUT);
    assertThat(outputConfig(checkpoint).get("tie_word_embeddings").asBoolean()).isFalse();
    assertThat(checkpoint.notes()).singleElement().asString().contains("both are kept");
  }

  @Test
  void findsTiedWeightsThatWereSavedUnderTheOutputsName() {
    Checkpoint checkpoint = open(llama.editWeights(it -> it.put(OUTPUT, it.remove(EMBEDDING))));

    assertThat(checkpoint.tensors()).extracting(Tensor::name).contains(EMBEDDING);
  }

  /** QwenLM/Qwen3-VL-Embedding#89. */
  @Test
  void refusesAnUntiedModelWithNoOutput() {
    assertRefused(
        TinyModels.of(Family.QWEN3).editWeights(it -> it.remove(OUTPUT)),
        "Missing tensors: lm_head.weight",
        "tie_word_embeddings");
  }

  @Test
  void namesMissingAndUnknownTensorsTogether() {
    String up = "model.layers.1.mlp.up_proj.weight";

    assertRefused(
        llama.editWeights(it -> it.put("v_head.weight", it.remove(up))),
        "Missing tensors: " + up,
        "Unknown tensors: v_head.weight");
  }

  @Test
  void passesOverTablesThatOldVersionsOfTransformersSaved() {
    String table = "model.layers.0.self_attn.rotary_emb.inv_freq";

    Checkpoint checkpoint = open(llama.editWeights(it -> it.put(table, new Weight(32))));

    assertThat(checkpoint.tensors()).hasSize(2 + 2 * 9);
  }

  /** InternLM/lmdeploy#2761 and paiml/entrenar#262. */
  @ParameterizedTest
  @CsvSource({"MISTRAL, 32", "QWEN3, 128", "QWEN2, 64"})
  void takesTheHeadSizeFromTheConfigWhereItHasOne(Family family, int headSize) {
    assertThat(open(TinyModels.of(family)).info().headSize()).isEqualTo(headSize);
  }

  /** Open-Athena/MarinFold#184: a reader of the old keys took theta as 10,000. */
  @Test
  void readsRopeParametersAndRepeatsThemForTransformers4() throws IOException {
    Checkpoint checkpoint = open(TinyModels.of(Family.LLAMA_3_1).transformers5());

    assertThat(checkpoint.config().rope().theta()).isEqualTo(500_000);
    assertThat(outputConfig(checkpoint).get("rope_theta").asInt()).isEqualTo(500_000);
    assertThat(outputConfig(checkpoint).at("/rope_scaling/rope_type").asText()).isEqualTo("llama3");
  }

  @Test
  void splitsFusedExpertsIntoTheBytesThatSeparateOnesHave() {
    TinyModels model = TinyModels.of(Family.QWEN3_MOE).with("'num_hidden_layers': 1");
    Checkpoint separate = open(model.write(folder.resolve("separate")));
    Checkpoint fused = open(model.fusedExperts().write(folder.resolve("fused")));

    assertThat(fused.tensors())
        .hasSameSizeAs(separate.tensors())
        .zipSatisfy(
            separate.tensors(),
            (one, other) -> {
              assertThat(one.name()).isEqualTo(other.name());
              assertThat(bytes(fused, one)).isEqualTo(bytes(separate, other));
            });
  }

  @Test
  void refusesFusedExpertsThatAreTransposed() {
    String down = "model.layers.0.mlp.experts.down_proj";

    assertRefused(
        TinyModels.of(Family.QWEN3_MOE)
            .fusedExperts()
            .editWeights(it -> it.put(down, new Weight(12, 128, 256))),
        down,
        "[12, 128, 256]",
        "[12, 256, 128]");
  }

  @Test
  void feedsTheRouterAndEveryExpertFromOneNorm() {
    List<FoldingGroup> feeds = open(TinyModels.of(Family.GLM4_MOE)).foldingGroups();

    assertThat(readers(feeds, "model.layers.1.post_attention_layernorm"))
        .hasSize(1 + 2 * 12 + 2)
        .contains("model.layers.1.mlp.gate", "model.layers.1.mlp.shared_experts.up_proj");
    assertThat(readers(feeds, "model.layers.1.mlp.experts.10.up_proj"))
        .containsExactly("model.layers.1.mlp.experts.10.down_proj");
    assertThat(readers(feeds, "model.layers.0.input_layernorm")).hasSize(3);
  }

  @Test
  void foldsNothingThroughAnActivation() {
    assertThat(open(TinyModels.of(Family.BERT_CLASSIFIER)).foldingGroups()).isEmpty();
  }

  @Test
  void leavesOutGlmsPredictionLayerAndSaysSoInTheConfig() throws IOException {
    Checkpoint checkpoint = open(TinyModels.of(Family.GLM4_MOE));

    assertThat(checkpoint.notes()).singleElement().asString().contains("multi-token prediction");
    assertThat(outputConfig(checkpoint).get("num_nextn_predict_layers").intValue()).isZero();
  }

  @Test
  void turnsMistral3IntoItsTextModel() throws IOException {
    Checkpoint checkpoint = open(TinyModels.of(Family.MISTRAL_3));

    assertThat(checkpoint.tensors()).extracting(Tensor::name).contains(EMBEDDING, OUTPUT);
    assertThat(outputConfig(checkpoint).at("/architectures/0").asText())
        .isEqualTo("MistralForCausalLM");
    assertThat(checkpoint.notes()).containsExactly("The artifact leaves out the vision tower.");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          model_type          | "mamba"                  | goes by its model_type, mamba
          hidden_size         | 128                      | [512, 256], but config.json implies [512, 128]
          hidden_size         | null                     | needs hidden_size
          hidden_size         | "wide"                   | hidden_size "wide", not a whole number
          num_attention_heads | -4                       | num_attention_heads -4
          num_key_value_heads | 3                        | 3 key-value heads don't divide
          num_hidden_layers   | 16000000                 | Missing tensors: model.layers.2.
          num_hidden_layers   | 1                        | Unknown tensors: model.layers.1.
          attention_bias      | "no"                     | not true or false
          """)
  void namesWhatIsWrongWithAConfig(String key, String value, String message) throws IOException {
    JsonNode parsed = JsonFiles.parse(value);

    assertRefused(llama.editConfig(config -> config.set(key, parsed)), message);
  }

  @Test
  void refusesAnotherFamilyAndWeightsThatAreQuantized() {
    assertRefused(
        TinyModels.of(Family.LLAMA)
            .with("'model_type': 'mamba'")
            .editConfig(it -> it.putArray("architectures").add("MambaForCausalLM")),
        "unknown architecture MambaForCausalLM");
    assertRefused(
        llama
            .with("'quantization_config': {'quant_method': 'gptq'}")
            .editWeights(it -> it.put("model.layers.0.mlp.up_proj.scales", new Weight(2, 512))),
        "already quantized, with gptq");
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsAConfigAsAnEditorSavesIt(String charset) throws IOException {
    Path config = llama.write(folder).resolve("config.json");
    String text = "\uFEFF" + Files.readString(config).replace("\n", "\r\n");
    Files.writeString(config, text, Charset.forName(charset));

    assertThat(open(folder).info().hiddenSize()).isEqualTo(256);
  }

  @Test
  void saysWhereAConfigStopsBeingJson() throws IOException {
    Files.writeString(llama.write(folder).resolve("config.json"), "{\n  \"a\": 1,\n}");

    assertThatThrownBy(() -> open(folder))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContainingAll("config.json", "not valid JSON", "line 3");
  }

  private Checkpoint open(TinyModels model) {
    return open(model.write(folder));
  }

  private static Checkpoint open(Path model) {
    return Checkpoint.of(ModelSource.local().resolve(model.toString()));
  }

  private void assertRefused(TinyModels model, String... words) {
    assertThatThrownBy(() -> open(model))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContainingAll(words);
  }

  private static JsonNode outputConfig(Checkpoint checkpoint) throws IOException {
    return JsonFiles.parse(new String(checkpoint.configJson(), StandardCharsets.UTF_8));
  }

  private static byte[] bytes(Checkpoint checkpoint, Tensor tensor) {
    return tensor.range().fetch(checkpoint.snapshot(), new byte[0]).bytes();
  }

  private static List<String> readers(List<FoldingGroup> feeds, String producer) {
    return feeds.stream()
        .filter(feed -> feed.producer().module().equals(producer))
        .flatMap(feed -> feed.consumers().stream().map(Tensor::module))
        .toList();
  }
}
