package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.fixtures.TinyWeights.Weight;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FoldingTest {
  private static final String NORM = "model.layers.0.post_attention_layernorm";
  private static final String DOWN = "model.layers.0.mlp.down_proj";

  @TempDir Path temp;

  @Test
  void foldingCutsTheErrorOfALayerWithLargeColumns() {
    TinyModels model =
        TinyModels.of(Family.LLAMA)
            .editWeights(
                weights -> {
                  enlargeColumns(weights, "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj");
                  // Such columns usually read small activations.
                  float[] norm = weights.get(NORM + ".weight").values();
                  for (int j = 0; j < norm.length; j += 16) {
                    norm[j] /= 8;
                  }
                });
    Path folder = model.write(temp.resolve("model"));
    double[] exact = mlp(module -> model.weights().get(module + ".weight").values());

    double folded = distance(exact, mlp(Quantized.of(folder, Recipe.w4a16())::weights));
    double plain = distance(exact, mlp(Quantized.of(folder, Recipe.w4a16().plain())::weights));

    assertThat(folded).isLessThan(0.25).isLessThan(plain / 2);
  }

  @Test
  void foldingLeavesTheRoutersScoresAsTheyWere() {
    TinyModels model =
        TinyModels.of(Family.QWEN3_MOE)
            .editWeights(weights -> enlargeColumns(weights, "mlp.experts.0.gate_proj"));
    Quantized result = Quantized.of(model.write(temp.resolve("model")), Recipe.w4a16());
    String router = "model.layers.0.mlp.gate";
    float[] norm = model.weights().get(NORM + ".weight").values();

    assertThat(result.weights(NORM)).isNotEqualTo(norm);
    assertThat(
            distance(
                times(model.weights().get(router + ".weight").values(), input(norm)),
                times(result.weights(router), input(result.weights(NORM)))))
        .isLessThan(0.004);
  }

  private static void enlargeColumns(Map<String, Weight> weights, String... modules) {
    for (String module : modules) {
      float[] values = weights.get("model.layers.0." + module + ".weight").values();
      for (int i = 0; i < values.length; i += 16) {
        values[i] *= 8;
      }
    }
  }

  private static double[] mlp(Function<String, float[]> weights) {
    double[] input = input(weights.apply(NORM));
    double[] gates = times(weights.apply("model.layers.0.mlp.gate_proj"), input);
    double[] hidden = times(weights.apply("model.layers.0.mlp.up_proj"), input);
    Arrays.setAll(hidden, i -> hidden[i] * gates[i] / (1 + Math.exp(-gates[i])));
    return times(weights.apply(DOWN), hidden);
  }

  static double[] input(float[] norm) {
    double[] input = new double[norm.length];
    Arrays.setAll(input, j -> Math.sin(j * j) * norm[j]);
    return input;
  }

  static double[] times(float[] matrix, double[] input) {
    double[] output = new double[matrix.length / input.length];
    for (int i = 0; i < matrix.length; i++) {
      output[i / input.length] += matrix[i] * input[i % input.length];
    }
    return output;
  }

  /** Relative to the size of {@code exact}. */
  static double distance(double[] exact, double[] other) {
    double error = 0;
    double size = 0;
    for (int i = 0; i < exact.length; i++) {
      error += Math.pow(exact[i] - other[i], 2);
      size += exact[i] * exact[i];
    }
    return Math.sqrt(error / size);
  }
}
