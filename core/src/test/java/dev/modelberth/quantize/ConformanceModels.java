package dev.modelberth.quantize;

import dev.modelberth.fixtures.TinyAdapters;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.fixtures.TinyModels.Family;
import dev.modelberth.fixtures.TinyWeights;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.ModelSource;
import dev.modelberth.store.Artifact;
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
  /** The adapters that engines apply beside their base. */
  static final List<String> SHAREABLE =
      List.of("lora", "rslora-patterns", "lora-phi3", "lora-gemma3");

  private ConformanceModels() {}

  /** Every family, and each other way that a repository may spell or store one. */
  static Map<String, TinyModels> byName() {
    Map<String, TinyModels> models = new LinkedHashMap<>();
    for (Family family : Family.values()) {
      models.put(family.name().toLowerCase(Locale.ROOT), TinyModels.of(family));
    }
    models.put("llama_3_1-v5-f16", TinyModels.of(Family.LLAMA_3_1).transformers5().dtype("F16"));
    models.put("mistral_3-v5-f32", TinyModels.of(Family.MISTRAL_3).transformers5().dtype("F32"));
    for (Family family : List.of(Family.QWEN3_MOE, Family.GLM4_MOE, Family.MIXTRAL)) {
      models.put(
          family.name().toLowerCase(Locale.ROOT) + "-v5-fused",
          TinyModels.of(family).transformers5().fusedExperts().shards(3));
    }
    models.put("gemma3-v5", TinyModels.of(Family.GEMMA3).transformers5());
    models.put(
        "deepseek_v3-no-query-rank",
        TinyModels.of(Family.DEEPSEEK_V3).with("'q_lora_rank': null, 'rope_scaling': null"));
    models.put(
        "qwen2-yarn-from-the-top",
        TinyModels.of(Family.QWEN2)
            .with(
                """
                'original_max_position_embeddings': 64, 'rope_scaling': {'rope_type': 'yarn',
                  'factor': 4.0, 'original_max_position_embeddings': 512}"""));
    models.put(
        "mistral-fsdp",
        TinyModels.of(Family.MISTRAL)
            .editConfig(config -> config.putArray("architectures").add("FSDPMistralForCausalLM")));
    models.put("llama-trained-head", trainedHead());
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

  /** Tied by its config, but with five rows of lm_head that were trained apart. */
  static TinyModels trainedHead() {
    return TinyModels.of(Family.LLAMA)
        .editWeights(
            weights -> {
              float[] embedding = weights.get("model.embed_tokens.weight").values();
              TinyWeights.Weight head = new TinyWeights.Weight(512, 256);
              for (int i = 0; i < embedding.length; i++) {
                head.values()[i] =
                    embedding[i]
                        * (i / 256 >= 400 && i / 256 < 405 ? (i / 256 % 2 == 0 ? 8 : -8) : 1);
              }
              weights.put("lm_head.weight", head);
            });
  }

  /** Each kind of adapter. */
  static Map<String, TinyAdapters> adapters() {
    Map<String, TinyAdapters> adapters = new LinkedHashMap<>();
    adapters.put("lora", TinyAdapters.llama());
    adapters.put(
        "rslora-patterns",
        on(Family.QWEN3)
            .with(
                """
                'use_rslora': true, 'lora_alpha': 4, 'rank_pattern': {'v_proj': 3},
                'alpha_pattern': {'layers.1.mlp.up_proj': 9}""")
            .lora("q_proj", "up_proj")
            .lora(3, "v_proj"));
    adapters.put(
        "dora", on(Family.MISTRAL).with("'use_dora': true").loraEverywhere().lora("embed_tokens"));
    adapters.put("lora-bias", on(Family.LLAMA_3_1).with("'lora_bias': true").loraEverywhere());
    adapters.put("lora-tied-embedding", on(Family.LLAMA).lora("embed_tokens", "q_proj"));
    adapters.put("lora-tied-head", on(Family.LLAMA).lora("lm_head"));
    adapters.put(
        "lora-saved-embedding", on(Family.LLAMA).lora("v_proj").saving("model.embed_tokens", 512));
    adapters.put(
        "lora-grown",
        on(Family.QWEN2).lora("v_proj").saving("model.embed_tokens", 520).saving("lm_head", 520));
    adapters.put(
        "lora-tokens",
        on(Family.LLAMA)
            .lora("v_proj")
            .with("'trainable_token_indices': [246, 17, 120, 99]")
            .random("model.embed_tokens.token_adapter.trainable_tokens_delta", 0, 0.2, 4, 256));
    adapters.put(
        "lora-experts",
        on(Family.GLM4_MOE).lora("q_proj").experts("model.layers.1.mlp.experts", 12, 256, 128));
    adapters.put(
        "lora-mixtral",
        on(Family.MIXTRAL)
            .lora("q_proj")
            .experts("model.layers.0.mlp.experts", 4, 256, 256)
            .experts("model.layers.1.mlp.experts", 4, 256, 256));
    adapters.put("lora-phi3", on(Family.PHI3).lora("qkv_proj", "gate_up_proj", "down_proj"));
    adapters.put("lora-deepseek", on(Family.DEEPSEEK_V3).lora("q_b_proj", "kv_b_proj"));
    adapters.put("lora-gemma3", on(Family.GEMMA3).loraEverywhere());
    adapters.put(
        "lora_reward",
        on(Family.QWEN3).with("'task_type': 'SEQ_CLS'").lora("v_proj").saving("score", 1));
    return adapters;
  }

  private static TinyAdapters on(Family family) {
    return TinyAdapters.on(TinyModels.of(family));
  }

  /** Quantizes a folder into another, and returns the artifact's folder. */
  static Path quantize(Path model, Recipe recipe, Path store) {
    Quantizer quantizer = Quantizer.create();
    QuantizationPlan plan =
        quantizer.plan(
            ModelSource.local(), ModelSource.local().resolve(model.toString()), recipe, 1);
    return Path.of(quantizer.run(plan, ArtifactStore.folder(store)).artifact().location());
  }

  /**
   * Writes FOLDER/models/NAME/source for each model and adapter with its artifacts beside it, and
   * FOLDER/wide, whose embedding has room for a real vocabulary.
   */
  public static void main(String[] arguments) throws IOException {
    TinyModels.of(Family.MISTRAL)
        .with("'hidden_size': 32, 'vocab_size': 151936")
        .write(Path.of(arguments[0], "wide"));
    Path models = Path.of(arguments[0], "models");
    for (Map.Entry<String, TinyModels> model : byName().entrySet()) {
      writeArtifacts(model.getValue().write(models.resolve(model.getKey()).resolve("source")));
    }
    for (Map.Entry<String, TinyAdapters> adapter : adapters().entrySet()) {
      Path folder = models.resolve(adapter.getKey());
      Path base = adapter.getValue().base().write(folder.resolve("base"));
      Path source = adapter.getValue().write(folder.resolve("source"), base.toString());
      writeArtifacts(source);
      Files.move(
          quantize(source, Recipe.asIs(), folder.resolve("store")), folder.resolve("merged"));
      if (SHAREABLE.contains(adapter.getKey())) {
        writeUnmerged(source, folder);
      }
    }
  }

  private static void writeUnmerged(Path source, Path folder) throws IOException {
    ModelSnapshot adapter =
        ModelSource.local().withBase(ModelSource.local().resolve(source.toString()));
    Quantizer quantizer = Quantizer.create();
    QuantizationPlan base = quantizer.plan(adapter.base().orElseThrow(), Recipe.asIs());
    ArtifactStore store = ArtifactStore.folder(folder.resolve("store"));
    Artifact factors = quantizer.run(quantizer.planAdapter(adapter, base, 8), store).artifact();
    Files.move(Path.of(factors.location()), folder.resolve("unmerged"));
  }

  private static void writeArtifacts(Path source) throws IOException {
    for (Recipe recipe : List.of(Recipe.w4a16(), Recipe.w8a16(), Recipe.fp8())) {
      if (!source.getParent().endsWith("bert_classifier")) {
        Files.move(
            quantize(source, recipe, source.resolveSibling("store")),
            source.resolveSibling(recipe.name()));
      }
    }
  }
}
