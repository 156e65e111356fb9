package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.weights.DType;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompressedTensorsTest {
  private static final String DOWN = "model.layers.0.mlp.down_proj";

  @TempDir Path temp;

  private Path write(TinyModels model) {
    return model.write(temp.resolve("model"));
  }

  @ParameterizedTest
  @CsvSource({"w4a16, 64", "w8a16, 128"})
  void packsIntegersInTheTensorsThatVllmRegisters(String recipe, long words) {
    Quantized result = Quantized.of(write(TinyModels.of(Family.LLAMA)), Recipe.named(recipe));

    Map<String, StoredTensor> tensors = result.tensors();
    assertTensor(tensors.get(DOWN + ".weight_packed"), DType.I32, 256L, words);
    assertTensor(tensors.get(DOWN + ".weight_scale"), DType.BF16, 256L, 4L);
    assertTensor(tensors.get(DOWN + ".weight_shape"), DType.I64, 2L);
    assertThat(result.bytes(tensors.get(DOWN + ".weight_shape")).getLong(8)).isEqualTo(512);
    assertTensor(tensors.get("model.embed_tokens.weight"), DType.BF16, 512L, 256L);
    assertThat(tensors).doesNotContainKey(DOWN + ".weight");
  }

  @Test
  void givesFp8AScaleForEachRowInTheModelsOwnType() {
    Path model = write(TinyModels.of(Family.LLAMA).dtype("F16"));

    Map<String, StoredTensor> tensors = Quantized.of(model, Recipe.fp8()).tensors();

    assertTensor(tensors.get(DOWN + ".weight"), DType.F8_E4M3, 256L, 512L);
    assertTensor(tensors.get(DOWN + ".weight_scale"), DType.F16, 256L, 1L);
  }

  private static void assertTensor(StoredTensor tensor, DType type, Long... shape) {
    assertThat(tensor.dtype()).isEqualTo(type);
    assertThat(tensor.shape()).containsExactly(shape);
  }

  /** Report 7: vLLM asserts on asymmetric experts. */
  @Test
  void describesExpertsAsSymmetricAndIgnoresRoutersByExactName() throws IOException {
    Quantized result = Quantized.of(write(TinyModels.of(Family.QWEN3_MOE)), Recipe.w4a16());

    assertThat(result.json("config.json").get("quantization_config"))
        .isEqualTo(
            JsonFiles.parse(
                """
                {"quant_method": "compressed-tensors", "format": "pack-quantized",
                 "quantization_status": "compressed",
                 "config_groups": {"group_0": {
                   "format": "pack-quantized", "targets": ["Linear"], "input_activations": null,
                   "weights": {"num_bits": 4, "type": "int", "symmetric": true,
                               "strategy": "group", "group_size": 128, "dynamic": false}}},
                 "ignore": ["lm_head", "model.layers.0.mlp.gate", "model.layers.1.mlp.gate"]}
                """));
  }

  /** Report 5: experts packed under their fused names load in vLLM, and answer at random. */
  @Test
  void writesFusedExpertsOneByOne() {
    Quantized separate = Quantized.of(write(TinyModels.of(Family.QWEN3_MOE)), Recipe.w4a16());
    Path fusedModel = TinyModels.of(Family.QWEN3_MOE).fusedExperts().write(temp.resolve("fused"));

    Quantized fused = Quantized.of(fusedModel, Recipe.w4a16());

    assertThat(fused.tensors()).containsOnlyKeys(separate.tensors().keySet());
    for (String projection : List.of("gate_proj", "up_proj", "down_proj")) {
      String module = "model.layers.1.mlp.experts.11." + projection;
      assertThat(fused.tensors()).containsKey(module + ".weight_packed");
      assertThat(fused.weights(module)).isEqualTo(separate.weights(module));
    }
  }

  /** Report 6: GLM-4.5-Air's dense MLP is 85.5 groups wide. */
  @Test
  void leavesTheDenseMlpOfAMixtureUnquantizedWhereGroupsDoNotFitIt() {
    Path model =
        write(
            TinyModels.of(Family.GLM4_MOE)
                .with("'intermediate_size': 384, 'moe_intermediate_size': 256"));

    Quantized onOne = Quantized.of(model, Recipe.w4a16(), 1);
    Quantized onTwo = Quantized.of(model, Recipe.w4a16(), 2);

    assertThat(onOne.tensors()).containsKey(DOWN + ".weight_packed");
    assertThat(onTwo.tensors())
        .containsKeys(DOWN + ".weight", "model.layers.1.mlp.experts.0.down_proj.weight_packed");
    assertThat(onTwo.json("config.json").at("/quantization_config/ignore"))
        .map(JsonNode::asText)
        .contains(DOWN, "model.layers.0.mlp.gate_proj", "model.layers.0.mlp.up_proj");
    assertThat(Quantized.plan(model, Recipe.w4a16(), 2).warnings())
        .anyMatch(warning -> warning.contains("each GPU gets 192 of down_proj's 384 columns"));
  }

  @ParameterizedTest
  @CsvSource({"1, 128", "2, 64", "4, 32"})
  void choosesTheLargestGroupThatNoGpuCuts(int gpus, int group) {
    Path model = write(TinyModels.of(Family.QWEN3_MOE));

    assertThat(Quantized.plan(model, Recipe.w4a16(), gpus).recipe().groupSize()).hasValue(group);
  }

  @Test
  void refusesAGroupThatAGpuWouldCutAndNamesOneThatFits() {
    Path model = write(TinyModels.of(Family.QWEN3_MOE));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Quantized.plan(model, Recipe.w4a16().groupSize(128), 2))
        .withMessage(
            "w4a16 with group size 128 can't serve Qwen3MoeForCausalLM on 2 GPUs:"
                + " each GPU gets 64 of an expert's 128 columns. Use groupSize(64).");
  }

  @Test
  void refusesShapesThatNoGroupOrGpuCountFits() {
    Path model = write(TinyModels.of(Family.LLAMA).with("'intermediate_size': 200"));

    assertThatIllegalArgumentException()
        .isThrownBy(() -> Quantized.plan(model, Recipe.w8a16(), 1))
        .withMessageEndingWith("down_proj's rows have 200 columns. No group size fits: use fp8.");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Quantized.plan(model, Recipe.fp8(), 3))
        .withMessageContaining("on 3 GPUs: they can't share its 4 attention heads");
    assertThat(Quantized.of(model, Recipe.fp8()).tensors()).containsKey(DOWN + ".weight_scale");
  }

  @Test
  void shardsKeepToTheirSizeAndTheIndexNamesEveryTensor() {
    Path model = write(TinyModels.of(Family.GLM4_MOE));

    Quantized result = Quantized.of(model, Recipe.w4a16().shardSize(300_000));

    Map<String, StoredTensor> tensors = result.tensors();
    JsonNode index = result.json("model.safetensors.index.json");
    assertThat(tensors)
        .containsOnlyKeys(Quantized.of(model, Recipe.w4a16()).tensors().keySet())
        .hasSize(index.get("weight_map").size())
        .allSatisfy(
            (name, tensor) ->
                assertThat(index.get("weight_map").get(name).asText()).isEqualTo(tensor.file()));
    assertThat(index.at("/metadata/total_size").asLong())
        .isEqualTo(tensors.values().stream().mapToLong(StoredTensor::length).sum());
    assertThat(result.artifact().files()).allMatch(file -> file.size() < 310_000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"w4a16", "fp8"})
  void alignsEveryTensorEvenAfterOneOfAnOddSize(String recipe) {
    Path model = write(TinyModels.of(Family.BERT_CLASSIFIER));

    assertThat(Quantized.of(model, Recipe.named(recipe)).tensors().values())
        .allMatch(tensor -> tensor.offset() % tensor.dtype().bytes() == 0);
  }
}
