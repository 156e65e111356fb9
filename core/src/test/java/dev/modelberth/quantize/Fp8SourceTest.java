package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.fixtures.TinyWeights.Weight;
import dev.modelberth.source.InvalidModelException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** scripts/conformance compares both kinds with what transformers dequantizes. */
class Fp8SourceTest {
  private static final String DOWN = "model.layers.0.mlp.down_proj";

  /** E4M3's 1, -1.5, 448 and 2^-9, from the format's definition. */
  private static final int[] CODES = {0x38, 0xBC, 0x7E, 0x01};

  private static final float[] VALUES = {1, -1.5f, 448, 0x1p-9f};

  @TempDir Path folder;

  /** NVIDIA/TensorRT-Model-Connect#1115: 576 rows end in a partial block. */
  @Test
  void multipliesEachBlockByItsScaleUpToTheEdges() {
    Weight codes = new Weight(576, 192);
    Weight scales = new Weight(5, 2);
    float[] expected = new float[576 * 192];
    for (int i = 0; i < expected.length; i++) {
      int block = i / 192 / 128 * 2 + i % 192 / 128;
      scales.values()[block] = 1f / (1 << block);
      codes.values()[i] = CODES[i % 7 % 4];
      expected[i] = VALUES[i % 7 % 4] * scales.values()[block];
    }
    Path base = blockFp8(codes, scales);
    Path adapter =
        TinyAdapters.on(model()).lora("q_proj").write(folder.resolve("adapter"), base.toString());

    // With an adapter, as-is writes the dequantized weights.
    Quantized result = Quantized.of(adapter, Recipe.asIs());

    assertThat(result.weights(DOWN)).isEqualTo(expected);
    assertThat(result.json("config.json").has("quantization_config")).isFalse();
  }

  @Test
  void refusesScalesOfAnotherBlockSize() {
    Path model = blockFp8(new Weight(576, 192), new Weight(9, 3));

    assertThatThrownBy(() -> Quantized.plan(model, Recipe.q8(), 1))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContainingAll("weight_scale_inv", "[9, 3]");
  }

  @Test
  void readsCompressedTensorsWithinFp8sPrecision() {
    TinyModels model = TinyModels.of(Family.LLAMA);
    Path fp8 = Quantized.of(model.write(folder.resolve("model")), Recipe.fp8()).folder();
    Path adapter =
        TinyAdapters.on(model).lora("q_proj").write(folder.resolve("adapter"), fp8.toString());

    float[] actual = Quantized.of(adapter, Recipe.asIs()).weights(DOWN);

    float[] original = model.weights().get(DOWN + ".weight").values();
    assertThat(IntStream.range(0, original.length))
        .allMatch(i -> Math.abs(actual[i] - original[i]) <= Math.abs(original[i]) / 15 + 1e-5);
  }

  private static TinyModels model() {
    return TinyModels.of(Family.LLAMA)
        .with("'hidden_size': 576, 'intermediate_size': 192, 'num_hidden_layers': 1");
  }

  private Path blockFp8(Weight codes, Weight scales) {
    return model()
        .with("'quantization_config': {'quant_method': 'fp8', 'weight_block_size': [128, 128]}")
        .editWeights(
            it -> it.putAll(Map.of(DOWN + ".weight", codes, DOWN + ".weight_scale_inv", scales)))
        .write(folder.resolve("model"));
  }
}
