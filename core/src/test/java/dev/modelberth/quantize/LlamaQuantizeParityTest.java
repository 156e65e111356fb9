package dev.modelberth.quantize;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.fixtures.Imatrices;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.quantize.internal.kernels.GgmlType;
import dev.modelberth.quantize.internal.kernels.KernelsTest;
import java.io.IOException;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Our GGUF files beside those that the real llama-quantize makes of the same weights. */
@Tag("integration")
class LlamaQuantizeParityTest {
  private static final List<Integer> K_QUANTS = List.of(GgmlType.Q4_K.id, GgmlType.Q6_K.id);

  @TempDir Path temp;

  @ParameterizedTest
  @CsvSource({
    "q8_0, LLAMA, 256, 2",
    "q4_0, LLAMA, 256, 2",
    "q4_0, QWEN2, 128, 2",
    "q4_k_m, MISTRAL, 128, 9",
    "q4_k_m, GLM4_MOE, 256, 3"
  })
  void choosesTheSameTypesAndOutsideKQuantsTheSameBytes(
      String recipe, Family family, int hidden, int layers) throws Exception {
    Path model =
        TinyModels.of(family)
            .with("'hidden_size': %d, 'num_hidden_layers': %d".formatted(hidden, layers))
            .write(temp.resolve("model"));

    Path ours = gguf(model, recipe);
    Path theirs = llamaQuantize(gguf(model, "bf16"), recipe);

    Map<String, GgufFile.Entry> expected = GgufFile.tensors(theirs);
    assertThat(GgufFile.tensors(ours))
        .containsOnlyKeys(expected.keySet())
        .allSatisfy(
            (name, tensor) -> {
              assertThat(tensor.type()).as(name).isEqualTo(expected.get(name).type());
              if (!K_QUANTS.contains(tensor.type())) {
                assertThat(tensor.data().mismatch(expected.get(name).data()))
                    .as(name)
                    .isEqualTo(-1);
              }
            });
    assertThat(Files.size(ours)).isEqualTo(Files.size(theirs));
  }

  @ParameterizedTest
  @CsvSource({"q8_0", "q4_0"})
  void breaksTiesAsLlamaCppDoes(String recipe) throws Exception {
    Path model = awkwardModel();
    String name = "blk.0.ffn_up.weight";

    assertThat(GgufFile.tensors(gguf(model, recipe)).get(name))
        .isEqualTo(GgufFile.tensors(llamaQuantize(gguf(model, "bf16"), recipe)).get(name));
  }

  @Test
  void kQuantsLoseNoMoreThanLlamaCpps() throws Exception {
    Path model = awkwardModel();
    Path bf16 = gguf(model, "bf16");
    Map<String, GgufFile.Entry> exact = decoded(bf16);
    Map<String, GgufFile.Entry> ours = decoded(gguf(model, "q4_k_m"));
    Map<String, GgufFile.Entry> theirs = decoded(llamaQuantize(bf16, "q4_k_m"));

    // Q4_K and then Q6_K, each on usual weights and on awkward ones.
    for (String module : List.of("0.ffn_gate", "0.ffn_up", "1.attn_v", "1.ffn_down")) {
      String name = "blk." + module + ".weight";
      assertThat(squaredError(ours.get(name), exact.get(name)))
          .as(name)
          .isLessThan(1.02 * squaredError(theirs.get(name), exact.get(name)));
    }
  }

  /** Without folding, so that the weights can be compared. At 128 columns, Q4_K becomes Q5_0. */
  @ParameterizedTest
  @CsvSource({"q4_0, 256", "q4_k_m, 256", "q4_k_m, 128"})
  void calibratedSearchesLoseNoMoreThanLlamaCpps(String recipe, int hidden) throws Exception {
    Path model =
        TinyModels.of(Family.LLAMA).with("'hidden_size': " + hidden).write(temp.resolve("model"));
    Imatrices imatrix = new Imatrices(model);
    Path file = Imatrices.of(model);
    Path bf16 = gguf(model, "bf16");
    Map<String, GgufFile.Entry> exact = decoded(bf16);
    Map<String, GgufFile.Entry> ours =
        decoded(
            Quantized.of(model, Recipe.named(recipe).calibration(file).folding(false))
                .folder()
                .resolve("model.gguf"));
    Map<String, GgufFile.Entry> theirs =
        decoded(llamaQuantize(bf16, recipe, "--imatrix", file.toString()));

    imatrix.sums.forEach(
        (name, costs) -> {
          float[] weights = floats(exact.get(name));
          assertThat(
                  CalibratedRecipeTest.weightedError(floats(ours.get(name)), weights, costs.get(0)))
              .as(name)
              .isLessThan(
                  1.02
                      * CalibratedRecipeTest.weightedError(
                          floats(theirs.get(name)), weights, costs.get(0)));
        });
  }

  private static float[] floats(GgufFile.Entry tensor) {
    float[] values = new float[tensor.data().capacity() / Float.BYTES];
    tensor.data().asFloatBuffer().get(values);
    return values;
  }

  private Path awkwardModel() {
    return TinyModels.of(Family.LLAMA)
        .editWeights(
            weights -> {
              for (String module : List.of("0.mlp.up_proj", "1.mlp.down_proj")) {
                float[] values = weights.get("model.layers." + module + ".weight").values();
                System.arraycopy(KernelsTest.awkward(200), 0, values, 0, values.length);
              }
            })
        .write(temp.resolve("model"));
  }

  private static double squaredError(GgufFile.Entry tensor, GgufFile.Entry exact) {
    FloatBuffer values = tensor.data().asFloatBuffer();
    FloatBuffer expected = exact.data().asFloatBuffer();
    double sum = 0;
    while (expected.hasRemaining()) {
      sum += Math.pow(values.get() - expected.get(), 2);
    }
    return sum;
  }

  private static Path gguf(Path model, String recipe) {
    return Quantized.of(model, Recipe.named(recipe)).folder().resolve("model.gguf");
  }

  private Map<String, GgufFile.Entry> decoded(Path gguf) throws Exception {
    return GgufFile.tensors(llamaQuantize(gguf, "f32"));
  }

  private Path llamaQuantize(Path source, String type, String... options)
      throws IOException, InterruptedException {
    Path out = Files.createTempFile(temp, type, ".gguf");
    List<String> command = new ArrayList<>(List.of("llama-quantize", "--allow-requantize"));
    command.addAll(List.of(options));
    command.addAll(List.of(source.toString(), out.toString(), type));
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String log = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(log).isZero();
    return out;
  }
}
