package dev.modelberth.quantize;

import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.ArtifactStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The models that are compared with transformers. scripts/conformance runs this class. */
public final class ConformanceModels {
  private ConformanceModels() {}

  /** Every family, and each other way that a repository may spell or store one. */
  static Map<String, TinyModels> byName() {
    Map<String, TinyModels> models = new LinkedHashMap<>();
    for (Family family : Family.values()) {
      models.put(family.name().toLowerCase(Locale.ROOT), TinyModels.of(family));
    }
    models.put("llama_3_1-v5-f16", TinyModels.of(Family.LLAMA_3_1).transformers5().dtype("F16"));
    models.put("mistral_3-v5-f32", TinyModels.of(Family.MISTRAL_3).transformers5().dtype("F32"));
    for (Family family : List.of(Family.QWEN3_MOE, Family.GLM4_MOE)) {
      models.put(
          family.name().toLowerCase(Locale.ROOT) + "-v5-fused",
          TinyModels.of(family).transformers5().fusedExperts().shards(3));
    }
    models.put(
        "llama-linear",
        TinyModels.of(Family.LLAMA).with("'rope_scaling': {'type': 'linear', 'factor': 4.0}"));
    models.put(
        "qwen2-yarn",
        TinyModels.of(Family.QWEN2)
            .with(
                """
                'rope_scaling': {'rope_type': 'yarn', 'factor': 4.0,
                  'original_max_position_embeddings': 512}"""));
    return models;
  }

  /** Quantizes a folder into another, and returns the artifact's folder. */
  static Path quantize(Path model, Recipe recipe, Path store) {
    Quantizer quantizer = Quantizer.create();
    QuantizationPlan plan = quantizer.plan(ModelSource.local().resolve(model.toString()), recipe);
    return Path.of(quantizer.run(plan, ArtifactStore.folder(store)).artifact().location());
  }

  /**
   * Writes FOLDER/models/NAME/source for each model with its artifacts beside it, and FOLDER/wide,
   * whose embedding has room for a real vocabulary.
   */
  public static void main(String[] arguments) throws IOException {
    TinyModels.of(Family.MISTRAL)
        .with("'hidden_size': 32, 'vocab_size': 131072")
        .write(Path.of(arguments[0], "wide"));
    for (Map.Entry<String, TinyModels> model : byName().entrySet()) {
      Path folder = Path.of(arguments[0], "models", model.getKey());
      Path source = model.getValue().write(folder.resolve("source"));
      for (Recipe recipe : List.of(Recipe.w4a16(), Recipe.w8a16(), Recipe.fp8())) {
        if (!model.getKey().startsWith("bert")) {
          Path artifact = quantize(source, recipe, folder.resolve("store"));
          Files.move(artifact, folder.resolve(recipe.name()));
        }
      }
    }
  }
}
