package dev.modelberth.source.internal.checkpoint;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.modelberth.fixtures.Checkout;
import dev.modelberth.fixtures.SafetensorsFiles;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.quantize.Quantizer;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.store.ArtifactStore;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.StringJoiner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParameterCountTest {
  @TempDir Path folder;
  private final StringJoiner header = new StringJoiner(",", "{", "}");
  private long dataBytes;

  @Test
  @Tag("integration")
  void countsTheRealModelAsTheHubDoes() {
    assertThat(ModelInfo.of(snapshot(Checkout.model(Checkout.CHAT_MODEL))))
        .isEqualTo(
            new ModelInfo(
                "LlamaForCausalLM", 134_515_008, 134_515_008, 8192, 30, 576, 9, 3, 64, false));
  }

  /** The shapes of Qwen3-30B-A3B, whose card says 30.5B in all and 3.3B activated. */
  @Test
  void countsOnlyTheChosenExpertsAsActive() {
    add("model.embed_tokens.weight", 151_936, 2048);
    add("lm_head.weight", 151_936, 2048);
    add("model.norm.weight", 2048);
    for (int i = 0; i < 48; i++) {
      String layer = "model.layers." + i + ".";
      add(layer + "input_layernorm.weight", 2048);
      add(layer + "post_attention_layernorm.weight", 2048);
      add(layer + "self_attn.q_proj.weight", 4096, 2048);
      add(layer + "self_attn.k_proj.weight", 512, 2048);
      add(layer + "self_attn.v_proj.weight", 512, 2048);
      add(layer + "self_attn.o_proj.weight", 2048, 4096);
      add(layer + "self_attn.q_norm.weight", 128);
      add(layer + "self_attn.k_norm.weight", 128);
      add(layer + "mlp.gate.weight", 128, 2048);
      add(layer + "mlp.experts.gate_up_proj", 128, 2 * 768, 2048);
      add(layer + "mlp.experts.down_proj", 128, 2048, 768);
    }

    Checkpoint checkpoint =
        Checkpoint.of(
            snapshot(
                """
                {"architectures": ["Qwen3MoeForCausalLM"], "hidden_size": 2048, "head_dim": 128,
                 "num_hidden_layers": 48, "num_attention_heads": 32, "num_key_value_heads": 4,
                 "num_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768,
                 "vocab_size": 151936}"""));

    assertThat(checkpoint.info().parameters()).isCloseTo(30_500_000_000L, withinPercentage(0.2));
    assertThat(checkpoint.info().activeParameters()).isCloseTo(3_300_000_000L, withinPercentage(2));
    Tensor last = checkpoint.tensors().get(checkpoint.tensors().size() - 3);
    assertThat(last.range().offset() + last.range().length())
        .isEqualTo(checkpoint.snapshot().file(ModelFiles.SINGLE).size());
  }

  @Test
  void describesAnArchitectureThatItCannotQuantize() {
    add("wte.weight", 1000, 64);
    add("h.0.attn.c_attn.weight", 64, 192);

    ModelInfo info =
        ModelInfo.of(
            snapshot(
                """
                {"architectures": ["GPT2LMHeadModel"], "n_embd": 64, "n_head": 4, "n_layer": 1,
                 "n_positions": 1024}"""));

    assertThat(info)
        .isEqualTo(new ModelInfo("GPT2LMHeadModel", 76_288, 76_288, 1024, 1, 64, 4, 4, 16, false));
  }

  @ParameterizedTest
  @ValueSource(strings = {"w4a16", "w8a16", "fp8"})
  void countsAQuantizedModelAsItsSource(String recipe) {
    ModelSnapshot source = snapshot(TinyModels.of(Family.GLM4_MOE).write(folder.resolve("source")));
    Quantizer quantizer = Quantizer.create();
    String artifact =
        quantizer
            .run(
                quantizer.plan(source, Recipe.named(recipe)),
                ArtifactStore.folder(folder.resolve("store")))
            .artifact()
            .location();

    assertThat(ModelInfo.of(snapshot(Path.of(artifact)))).isEqualTo(ModelInfo.of(source));
  }

  /** The shapes of gpt-oss-20b's experts in MXFP4, which are 19.1B of the 20.9B on its card. */
  @Test
  void countsTwoWeightsInEachByteOfMxfp4() {
    for (int i = 0; i < 24; i++) {
      String experts = "model.layers." + i + ".mlp.experts.";
      add("U8", experts + "gate_up_proj_blocks", 32, 5760, 90, 16);
      add("U8", experts + "gate_up_proj_scales", 32, 5760, 90);
      add("U8", experts + "down_proj_blocks", 32, 2880, 90, 16);
      add("U8", experts + "down_proj_scales", 32, 2880, 90);
    }

    ModelInfo info =
        ModelInfo.of(
            snapshot(
                """
                {"model_type": "gpt_oss", "num_local_experts": 32, "num_experts_per_tok": 4}"""));

    assertThat(info.parameters()).isEqualTo(24L * 32 * 3 * 2880 * 2880);
    assertThat(info.activeParameters()).isEqualTo(info.parameters() / 8);
  }

  @Test
  void countsTwoWeightsInEachByteOfBitsandbytes() {
    add("U8", "layer.weight", 64 * 64 / 2, 1);
    add("U8", "layer.weight.absmax", 64);
    add("U8", "layer.weight.quant_state.bitsandbytes__nf4", 170);
    add("layer.weight.quant_map", 16);

    assertThat(ModelInfo.of(snapshot("{\"model_type\": \"any\"}")).parameters()).isEqualTo(64 * 64);
  }

  private void add(String name, long... shape) {
    add("BF16", name, shape);
  }

  private void add(String dtype, String name, long... shape) {
    long end =
        dataBytes + Arrays.stream(shape).reduce(dtype.equals("U8") ? 1 : 2, Math::multiplyExact);
    header.add(
        "\"%s\":{\"dtype\":\"%s\",\"shape\":%s,\"data_offsets\":[%d,%d]}"
            .formatted(name, dtype, Arrays.toString(shape), dataBytes, end));
    dataBytes = end;
  }

  private ModelSnapshot snapshot(String config) {
    byte[] start = SafetensorsFiles.file(header.toString(), new byte[0]);
    return new HeadersOnly()
        .with(ModelFiles.CONFIG, config.getBytes(UTF_8), config.length())
        .with(ModelFiles.SINGLE, start, start.length + dataBytes);
  }

  private static ModelSnapshot snapshot(Path model) {
    return ModelSource.local().resolve(model.toString());
  }
}
