package dev.modelberth.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.fixtures.TinyWeights.Weight;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelNotFoundException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What surrounds a merge. LogitConformanceTest compares the merged numbers with peft's. */
class AdapterTest {
  private static final String QUERY = "model.layers.0.self_attn.q_proj";
  private static final String QUERY_A = TinyAdapters.PREFIX + QUERY + ".lora_A.weight";
  private static final String QUERY_B = TinyAdapters.PREFIX + QUERY + ".lora_B.weight";

  @TempDir Path folder;

  /** Factors of few bits have an exact product, so there is one right sum to round. */
  @ParameterizedTest
  @MethodSource("dev.modelberth.quantize.Recipe#names")
  void givesTheWeightsOfTheMergedModelForEveryRecipe(String name) {
    Recipe recipe = Recipe.named(name);
    Map<String, Weight> factors = new HashMap<>();
    Path adapter =
        TinyAdapters.llama()
            .editWeights(
                it -> {
                  it.values().forEach(AdapterTest::coarsen);
                  factors.putAll(it);
                })
            .writeWithBase(folder);
    Path merged =
        TinyModels.of(Family.LLAMA)
            .editWeights(weights -> weights.forEach((key, weight) -> merge(key, weight, factors)))
            .write(folder.resolve("merged"));

    Quantized ours = Quantized.of(adapter, recipe);
    Quantized expected = Quantized.of(merged, recipe);

    if (name.equals("as-is")) {
      assertThat(ours.weights(QUERY)).isEqualTo(expected.weights(QUERY));
    } else {
      assertThat(ours.artifact().files()).isEqualTo(expected.artifact().files());
    }
    assertThat(ours.artifact().files()).noneMatch(file -> file.name().startsWith("adapter"));
  }

  private static void coarsen(Weight weight) {
    for (int i = 0; i < weight.values().length; i++) {
      weight.values()[i] = Math.round(weight.values()[i] * 64) / 64f;
    }
  }

  private static void merge(String name, Weight weight, Map<String, Weight> factors) {
    Weight a = factors.get(TinyAdapters.PREFIX + name.replace(".weight", ".lora_A.weight"));
    Weight b = factors.get(TinyAdapters.PREFIX + name.replace(".weight", ".lora_B.weight"));
    for (int i = 0; a != null && i < weight.values().length; i++) {
      int columns = a.shape()[1];
      double sum = weight.values()[i];
      for (int k = 0; k < 6; k++) {
        sum += 2.0 * b.values()[i / columns * 6 + k] * a.values()[k * columns + i % columns];
      }
      weight.values()[i] = FloatFormat.BF16.round((float) sum);
    }
  }

  @Test
  void mergesAnAdapterThatLiesBesideItsBase() {
    Path apart = TinyAdapters.llama().writeWithBase(folder);
    Path together =
        TinyAdapters.llama().write(TinyModels.llama(folder.resolve("both")), "gone/base");

    assertThat(Quantized.of(together, Recipe.q8()).artifact().files())
        .isEqualTo(Quantized.of(apart, Recipe.q8()).artifact().files());
    assertThat(Quantized.plan(together, Recipe.q8(), 1).warnings())
        .anyMatch(it -> it.contains("beside"));
  }

  @Test
  void streamsBothRepositoriesFromTheHubAndNamesBothCommits() {
    Path local = TinyAdapters.llama().writeWithBase(folder);
    Path adapter =
        TinyAdapters.llama().write(folder.resolve("qlora"), "acme/tiny-unsloth-bnb-4bit");
    try (LoopbackHub hub =
            LoopbackHub.start()
                .serve("acme/tiny", folder.resolve("base"))
                .serve("acme/lora", adapter);
        ModelSource source = hub.source()) {
      Quantizer quantizer = Quantizer.builder().threads(3).build();
      QuantizationPlan plan =
          quantizer.plan(source, source.resolve("acme/lora"), Recipe.w4a16(), 1);
      Artifact artifact =
          quantizer.run(plan, ArtifactStore.folder(folder.resolve("hub-store"))).artifact();

      assertThat(artifact.files())
          .isEqualTo(Quantized.of(local, Recipe.w4a16()).artifact().files());
      assertThat(artifact.facts())
          .containsEntry("commit", source.resolve("acme/lora").identity())
          .containsEntry("base", "acme/tiny")
          .containsEntry("base_commit", source.resolve("acme/tiny").identity());
      assertThat(plan.warnings()).anyMatch(it -> it.contains("bnb-4bit"));
    }
  }

  @Test
  void theIdFollowsTheBaseAsWellAsTheAdapter() {
    ModelSource source = ModelSource.local();
    ModelSnapshot adapter = Quantized.snapshot(TinyAdapters.llama().writeWithBase(folder));
    ModelSnapshot other =
        Quantized.snapshot(TinyModels.of(Family.LLAMA).seed(2).write(folder.resolve("other")));
    ModelSnapshot changed =
        Quantized.snapshot(
            TinyAdapters.llama()
                .with("'lora_alpha': 3")
                .write(folder.resolve("changed"), folder.resolve("base").toString()));

    assertThat(
            Stream.of(
                    source.withBase(adapter),
                    source.withBase(adapter, other),
                    source.withBase(changed),
                    Quantized.snapshot(folder.resolve("base")))
                .map(it -> Quantizer.create().plan(it, Recipe.q8()).artifactId()))
        .doesNotHaveDuplicates();
  }

  @Test
  void takesTheAdaptersTokenizerWhereItHasOne() throws IOException {
    Path adapter = TinyAdapters.llama().writeWithBase(folder);
    Files.writeString(folder.resolve("base/chat_template.jinja"), "the base's");
    Files.copy(folder.resolve("base/tokenizer.json"), adapter.resolve("tokenizer.json"));
    Files.writeString(adapter.resolve("tokenizer_config.json"), "{\"chat_template\": \"mine\"}");

    Quantized result = Quantized.of(adapter, Recipe.fp8());

    assertThat(result.json("tokenizer_config.json").get("chat_template").asText())
        .isEqualTo("mine");
    assertThat(result.artifact().file("chat_template.jinja")).isEmpty();
  }

  @Test
  void readsExpertFactorsAsPeftLaidThemOutBefore0191() {
    String module = "model.layers.1.mlp.experts";
    Supplier<TinyAdapters> adapter =
        () -> TinyAdapters.on(TinyModels.of(Family.GLM4_MOE)).experts(module, 12, 256, 128);
    Path old =
        adapter
            .get()
            .with("'peft_version': '0.18.1'")
            .editWeights(
                weights ->
                    Stream.of(module, module + ".base_layer")
                        .forEach(it -> swap(weights, TinyAdapters.PREFIX + it)))
            .writeWithBase(folder.resolve("old"));
    Path current = adapter.get().writeWithBase(folder.resolve("current"));

    assertThat(Quantized.of(old, Recipe.asIs()).artifact().files())
        .isEqualTo(Quantized.of(current, Recipe.asIs()).artifact().files());
  }

  /** Expert e's product becomes its transpose, for 12 experts of rank 6. */
  private static void swap(Map<String, Weight> weights, String module) {
    Weight a = weights.get(module + ".lora_A.weight");
    Weight b = weights.get(module + ".lora_B.weight");
    int inputs = a.shape()[1];
    int outputs = b.shape()[0];
    Weight oldA = new Weight(72, outputs);
    Weight oldB = new Weight(inputs, 72);
    for (int row = 0; row < 72; row++) {
      int column = row % 6 * 12 + row / 6;
      for (int n = 0; n < outputs; n++) {
        oldA.values()[row * outputs + n] = b.values()[n * 72 + column];
      }
      for (int k = 0; k < inputs; k++) {
        oldB.values()[k * 72 + column] = a.values()[row * inputs + k];
      }
    }
    weights.putAll(Map.of(module + ".lora_A.weight", oldA, module + ".lora_B.weight", oldB));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'peft_type': 'IA3'                     | peft_type IA3
          'init_lora_weights': 'pissa_niter_4'   | altered base
          'layer_replication': [[0, 2], [1, 2]]  | sets layer_replication
          'use_qalora': true                     | sets use_qalora
          'future_config': {'on': true}          | sets future_config
          'r': 8                                 | imply [8, 256]
          'r': 'big'                             | not a whole number
          'rank_pattern': {'(': 4}               | not a regular expression
          'use_dora': true                       | lora_magnitude_vector
          'task_type': 'SEQ_CLS'                 | score.weight was not saved
          """)
  void refusesAConfigThatItCannotFollow(String setting, String message) {
    assertRefused(TinyAdapters.llama().with(setting).writeWithBase(folder), message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'hidden_size': 512      | Check that it was trained on this base
          'num_hidden_layers': 1  | no place for base_model.model.model.layers.1.
          'num_hidden_layers': 3  | no tensors for: model.layers.2.
          """)
  void refusesAnotherBase(String setting, String message) {
    Path base = TinyModels.of(Family.LLAMA).with(setting).write(folder.resolve("base"));

    assertRefused(TinyAdapters.llama().write(folder.resolve("adapter"), base.toString()), message);
  }

  @Test
  void refusesAnAdapterThatLacksAFactorOrIsEmpty() {
    assertRefused(
        TinyAdapters.llama().editWeights(it -> it.remove(QUERY_B)).writeWithBase(folder),
        "lacks " + QUERY + ".lora_B");
    assertRefused(
        TinyAdapters.llama().editWeights(Map::clear).writeWithBase(folder), "holds no tensor");
  }

  @Test
  void refusesATruncatedAdapter() throws IOException {
    Path adapter = TinyAdapters.llama().writeWithBase(folder);
    Path file = adapter.resolve("adapter_model.safetensors");
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) / 2));
    assertRefused(adapter, "truncated");

    Files.delete(file);
    assertRefused(adapter, "without its adapter_model.safetensors");
  }

  /** A GPU's NaN has every bit set, and rounding to BF16 would carry that round to zero. */
  @Test
  void refusesAnAdapterWhoseTrainingDiverged() {
    float nan = Float.intBitsToFloat(0x7FFF_FFFF);

    assertRefused(
        TinyAdapters.llama()
            .editWeights(it -> it.get(QUERY_A).values()[5] = nan)
            .writeWithBase(folder),
        "lora_A.weight in adapter_model.safetensors holds NaN");
    assertRefused(
        TinyAdapters.llama()
            .saving("lm_head", 512)
            .editWeights(it -> it.get(TinyAdapters.PREFIX + "lm_head.weight").values()[5] = nan)
            .writeWithBase(folder),
        "lm_head.weight in adapter_model.safetensors holds NaN");
  }

  @Test
  void saysHowToNameABaseThatOnlyTheTrainerHad() {
    Path adapter = TinyAdapters.llama().write(folder.resolve("adapter"), "/scratch/run-7/base");

    assertThatThrownBy(() -> Quantized.of(adapter, Recipe.q8()))
        .isInstanceOf(ModelNotFoundException.class)
        .hasMessageContainingAll("/scratch/run-7/base", "--base");
  }

  @Test
  void aRepositoryMayNotChooseAFolderOfTheHostAsItsBase() {
    Path adapter = TinyAdapters.llama().writeWithBase(folder);
    try (LoopbackHub hub = LoopbackHub.start().serve("acme/lora", adapter);
        ModelSource source = hub.source()) {
      assertThatThrownBy(() -> ModelSource.local().withBase(source.resolve("acme/lora")))
          .hasMessageContaining("a repository may not choose one");
    }
  }

  private void assertRefused(Path adapter, String message) {
    assertThatThrownBy(() -> Quantized.of(adapter, Recipe.w4a16().shardSize(100_000)))
        .isInstanceOf(InvalidModelException.class)
        .hasMessageContaining(message);
    assertThat(ArtifactStore.folder(adapter.resolveSibling("store")).list("")).isEmpty();
  }
}
