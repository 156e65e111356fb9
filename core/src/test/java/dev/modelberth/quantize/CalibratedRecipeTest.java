package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.Imatrices;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.internal.Digests;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CalibratedRecipeTest {
  @TempDir Path temp;

  private Path write(TinyModels model) {
    return model.write(temp.resolve("model"));
  }

  /** Stored artifacts are trusted by their id, so these bytes must never change. */
  @ParameterizedTest
  @CsvSource({"w4a16, 265e7ec96f39", "q4_0, 5d94d01a6666", "q4_k_m, 43c731456cbf"})
  void givesThePinnedBytesWithAnyThreadsFromAnySource(String name, String sha256) {
    Path model = write(TinyModels.of(Family.GLM4_MOE).shards(2));
    Recipe recipe = Recipe.named(name).calibration(Imatrices.of(model));
    Artifact local = Quantized.of(model, recipe).artifact();

    try (LoopbackHub hub = LoopbackHub.start().serve("acme/tiny", model);
        ModelSource source = hub.source()) {
      Quantizer wide = Quantizer.builder().threads(7).build();
      Artifact fetched =
          wide.run(
                  wide.plan(source.resolve("acme/tiny"), recipe),
                  ArtifactStore.folder(temp.resolve("hub")))
              .artifact();

      assertThat(fetched.files()).isEqualTo(local.files());
    }
    assertThat(local.files().get(0).sha256()).startsWith(sha256);
    assertThat(local.size()).isEqualTo(Quantized.plan(model, Recipe.named(name), 1).size());
  }

  @Test
  void theFilesHashIsInTheIdAndTheManifestAndItsPlaceIsNot() throws IOException {
    Path model = write(TinyModels.of(Family.LLAMA));
    Path file = Imatrices.of(model);
    Imatrices other = new Imatrices(model);
    other.sums.get("blk.1.ffn_down.weight").get(0)[3]++;

    Artifact artifact = Quantized.of(model, Recipe.q4().calibration(file)).artifact();

    assertThat(artifact.facts())
        .containsEntry("calibration", Digests.sha256(Files.readAllBytes(file)))
        .containsEntry("folding", "true");
    assertThat(artifact.id())
        .isEqualTo(id(model, Recipe.q4().calibration(Files.copy(file, temp.resolve("copy")))))
        .isNotEqualTo(id(model, Recipe.q4().calibration(other.write(temp.resolve("other")))))
        .isNotEqualTo(id(model, Recipe.q4().calibration(file).folding(false)))
        .isNotEqualTo(id(model, Recipe.q4()));
  }

  private static String id(Path model, Recipe recipe) {
    return Quantized.plan(model, recipe, 1).artifactId();
  }

  /** Qwen2's values have a bias, and two heads read each. */
  @Test
  void foldingIntoTheValuesKeepsWhatAttentionGives() {
    TinyModels tiny = TinyModels.of(Family.QWEN2);
    Path model = write(tiny);
    Imatrices imatrix = new Imatrices(model);
    float[] squares = imatrix.sums.get("blk.0.attn_v.weight").get(0);
    Quantized calibrated = Quantized.of(model, Recipe.w4a16().calibration(Imatrices.of(model)));
    Quantized dataFree = Quantized.of(model, Recipe.w4a16());

    double[] exact = attend(name -> tiny.weights().get(name).values(), squares);
    double error = FoldingTest.distance(exact, attend(calibrated::tensor, squares));

    assertThat(calibrated.tensor(V + ".bias")).isNotEqualTo(dataFree.tensor(V + ".bias"));
    assertThat(error).isLessThan(0.2);
  }

  private static final String V = "model.layers.0.self_attn.v_proj";

  /** What attention gives for one token, which attends only to itself. */
  private static double[] attend(Function<String, float[]> tensors, float[] squares) {
    double[] input = FoldingTest.input(tensors.apply("model.layers.0.input_layernorm.weight"));
    Arrays.setAll(input, j -> input[j] * Math.sqrt(squares[j] / 4096));
    double[] values = FoldingTest.times(tensors.apply(V + ".weight"), input);
    float[] bias = tensors.apply(V + ".bias");
    int head = values.length / 2;
    double[] heads = new double[2 * values.length];
    Arrays.setAll(
        heads,
        j -> values[j / (2 * head) * head + j % head] + bias[j / (2 * head) * head + j % head]);
    return FoldingTest.times(tensors.apply("model.layers.0.self_attn.o_proj.weight"), heads);
  }

  @Test
  void theSearchAloneCutsTheWeightedError() {
    TinyModels tiny = TinyModels.of(Family.LLAMA);
    Path model = write(tiny);
    Recipe unfolded = Recipe.w4a16().folding(false);
    float[] costs = new Imatrices(model).sums.get("blk.0.attn_v.weight").get(0);
    float[] exact = tiny.weights().get(V + ".weight").values();

    float[] searched = Quantized.of(model, unfolded.calibration(Imatrices.of(model))).weights(V);

    assertThat(weightedError(searched, exact, costs))
        .isLessThan(0.8 * weightedError(Quantized.of(model, unfolded).weights(V), exact, costs));
  }

  static double weightedError(float[] weights, float[] exact, float[] costs) {
    return IntStream.range(0, exact.length)
        .mapToDouble(i -> costs[i % costs.length] * Math.pow(weights[i] - exact[i], 2))
        .sum();
  }

  @Test
  void anExpertThatWasNeverVisitedGetsTheDataFreeRule() {
    Path model = write(TinyModels.of(Family.QWEN3_MOE));
    Imatrices imatrix = new Imatrices(model);
    for (String matrix : List.of("gate", "up", "down")) {
      Arrays.fill(imatrix.sums.get("blk.0.ffn_" + matrix + "_exps.weight").get(10), 0);
    }
    Recipe recipe = Recipe.w4a16().calibration(imatrix.write(temp.resolve("imatrix")));

    Quantized calibrated = Quantized.of(model, recipe);
    Quantized dataFree = Quantized.of(model, Recipe.w4a16());

    String down = "model.layers.0.mlp.experts.%d.down_proj";
    assertThat(calibrated.weights(down.formatted(10)))
        .isEqualTo(dataFree.weights(down.formatted(10)));
    assertThat(calibrated.weights(down.formatted(2)))
        .isNotEqualTo(dataFree.weights(down.formatted(2)));
    assertThat(Quantized.plan(model, recipe, 1).warnings())
        .anyMatch(it -> it.contains("never visited 1 of"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "LLAMA | 'hidden_size': 128 | its blk.0.attn_q.weight has 128 columns, and the model's has 256",
        "LLAMA | 'num_hidden_layers': 1 | it has no blk.1.attn_q.weight",
        "LLAMA | 'num_hidden_layers': 3 | it has blk.2.attn_q.weight, which the model lacks",
        "QWEN3_MOE | 'num_hidden_layers': 2 | it has no blk.0.ffn_gate.weight"
      })
  void refusesAnotherModelsFileByName(Family family, String settings, String fault) {
    Path file = Imatrices.of(TinyModels.of(family).with(settings).write(temp.resolve("other")));
    Path model = write(TinyModels.of(Family.LLAMA));

    assertThatThrownBy(() -> Quantized.plan(model, Recipe.w4a16().calibration(file), 1))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageStartingWith(file + " is not a calibration of " + model + ": " + fault);
  }

  @Test
  void refusesWhatIsNoImatrix() throws IOException {
    Path model = write(TinyModels.of(Family.LLAMA));
    Imatrices nan = new Imatrices(model);
    nan.sums.get("blk.1.attn_k.weight").get(0)[7] = Float.NaN;
    byte[] whole = Files.readAllBytes(Imatrices.of(model));

    assertRefused(temp.resolve("absent"), "There is no calibration file");
    assertRefused(nan.write(temp.resolve("nan")), "blk.1.attn_k.weight holds NaN");
    assertRefused(model.resolve("config.json"), "is not a usable imatrix file");
    assertRefused(
        Quantized.of(model, Recipe.q8()).folder().resolve("model.gguf"), "it is a GGUF model");
    for (int length : new int[] {0, 3, 100, whole.length - 40}) {
      assertRefused(
          Files.write(temp.resolve("cut"), Arrays.copyOf(whole, length)), "it is cut short");
    }
  }

  private static void assertRefused(Path file, String reason) {
    assertThatThrownBy(() -> Recipe.w4a16().calibration(file))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(file.toString(), reason);
  }

  @Test
  void aDamagedHeaderIsReadOrRefusedAndNothingElse() throws IOException {
    Path model = write(TinyModels.of(Family.LLAMA));
    byte[] whole = Files.readAllBytes(Imatrices.of(model));
    for (int at = 0; at < 200; at++) {
      byte[] damaged = whole.clone();
      damaged[at] ^= (byte) 0xC1;
      Path file = Files.write(temp.resolve("damaged"), damaged);

      Throwable refusal = Assertions.catchThrowable(() -> Recipe.q4().calibration(file));

      assertThat(refusal == null || refusal.getMessage().startsWith(file + " is not a usable"))
          .as("byte %d: %s", at, refusal)
          .isTrue();
    }
  }

  @Test
  void aFileThatChangesUnderARecipeIsNeverUsed() {
    Path model = write(TinyModels.of(Family.LLAMA));
    Path file = Imatrices.of(model);
    QuantizationPlan plan = Quantized.plan(model, Recipe.w4a16().calibration(file), 1);
    Imatrices other = new Imatrices(model);
    other.sums.get("blk.1.ffn_down.weight").get(0)[3]++;
    assertThat(other.write(file).toFile().setLastModified(1_000_000)).isTrue();

    assertThatThrownBy(
            () -> Quantizer.create().run(plan, ArtifactStore.folder(temp.resolve("store"))))
        .hasMessageContaining("has changed since the recipe read it");
  }

  @Test
  void aParsedRecipePlansTheSameAndRunsOnlyWithItsFile() {
    Path model = write(TinyModels.of(Family.LLAMA));
    Path file = Imatrices.of(model);
    Recipe recipe = Recipe.q4km().calibration(file).folding(false);

    Recipe parsed = Recipe.parse(recipe.toJson());

    assertThat(id(model, parsed)).isEqualTo(id(model, recipe));
    assertThat(parsed.calibration(file)).isEqualTo(recipe);
    assertThatThrownBy(() -> Quantized.of(model, parsed)).hasMessageContaining("but has no file");
  }

  @Test
  void refusesOptionsThatWouldIgnoreTheCalibration() {
    Path file = Imatrices.of(write(TinyModels.of(Family.LLAMA)));

    assertThatThrownBy(() -> Recipe.q8().calibration(file)).hasMessageContaining("not to q8_0");
    assertThatThrownBy(() -> Recipe.w4a16().calibration(file).preferExisting(true))
        .hasMessageContaining("can't both");
  }
}
