package dev.modelberth.source.internal.adapter;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.EditedRows;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.StoredTensor;
import dev.modelberth.source.internal.weights.TensorCache;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * A peft adapter. It changes a model in two steps: whole tensors {@linkplain #replace replace} the
 * base's before shapes are checked, and low-rank factors are {@linkplain #merge merged} into the
 * rows of those that pass. Every tensor of the adapter must find its place.
 */
public final class Adapter {
  private static final String EMBEDDING = "model.embed_tokens";
  private static final String OUTPUT = "lm_head";
  private static final String WEIGHT = ".weight";
  private static final String TOKENS = "trainable_tokens_delta";

  /** What a trainer may have changed in memory, and peft never reads back. */
  private static final List<String> POSITION_KEYS =
      List.of("rope_scaling", "rope_theta", "rope_parameters", "max_position_embeddings");

  private final ModelSnapshot snapshot;
  private final AdapterConfig config;
  private final AdapterTensors stored;
  private final TensorCache cache;

  /** The format of each tensor of the base that was replaced. */
  private final Map<String, FloatFormat> formats = new HashMap<>();

  /** Takes the canonical name of each tensor, which is empty for a part that is left out. */
  public Adapter(
      ModelSnapshot snapshot,
      List<StoredTensor> tensors,
      Function<String, Optional<String>> canonical) {
    this.snapshot = snapshot;
    config = new AdapterConfig(snapshot);
    stored = new AdapterTensors(tensors, config, canonical);
    cache = new TensorCache(snapshot);
    if (stored.modules.isEmpty() && stored.resaved.isEmpty() && stored.trained.isEmpty()) {
      throw mismatch(
          "it holds no tensor of the text model. DeepSpeed and FSDP save an empty one unless the weights are gathered first");
    }
    for (StoredTensor tensor : tensors) {
      if (!tensor.dtype().isWeightType() || tensor.length() == 0) {
        throw mismatch(
            "%s is %s %s, and must hold BF16, F16 or F32 values"
                .formatted(tensor.name(), tensor.dtype(), tensor.shape()));
      }
    }
  }

  /**
   * Puts the adapter's whole tensors in. A tied output matrix is put back too, under its own name.
   *
   * @return whether the two may stay tied, provided that their stored bytes are the same
   */
  public boolean replace(Map<String, StoredTensor> tensors, boolean tied) {
    StoredTensor embedding = tensors.get(EMBEDDING + WEIGHT);
    if (tied && embedding != null) {
      tieReplacements(embedding, tensors);
    }
    for (Map<String, StoredTensor> saved : List.of(stored.resaved, stored.trained)) {
      saved.forEach((name, tensor) -> replace(tensors, name, tensor));
    }
    if (tensors.containsKey("score.weight") || tensors.containsKey("classifier.weight")) {
      // The base of a classifier is often a language model, whose own head is never run.
      tensors.keySet().removeIf(name -> name.startsWith(OUTPUT + ".") || name.startsWith("cls."));
      return tied;
    } else if (config.text("task_type").orElse("").equals("SEQ_CLS")) {
      throw mismatch(
          "it is a classifier whose score.weight was not saved. Train it with that module in modules_to_save");
    }
    return tied && keepsTie();
  }

  private void tieReplacements(StoredTensor embedding, Map<String, StoredTensor> tensors) {
    tensors.put(OUTPUT + WEIGHT, embedding);
    shareOne(stored.resaved);
    if (config.isSet("ensure_weight_tying")) {
      shareOne(stored.trained);
    }
  }

  private static void shareOne(Map<String, StoredTensor> saved) {
    StoredTensor either = saved.getOrDefault(EMBEDDING + WEIGHT, saved.get(OUTPUT + WEIGHT));
    if (either != null) {
      saved.putIfAbsent(EMBEDDING + WEIGHT, either);
      saved.putIfAbsent(OUTPUT + WEIGHT, either);
    }
  }

  private void replace(Map<String, StoredTensor> tensors, String name, StoredTensor tensor) {
    StoredTensor original = tensors.put(name, tensor);
    if (original == null) {
      if (!name.matches("(score|classifier|bert\\.pooler\\.dense)\\.(weight|bias)")) {
        throw mismatch("the base has no place for " + tensor.name());
      }
    } else if (original.dtype().isWeightType()) {
      formats.putIfAbsent(name, original.values().format());
    }
  }

  /** Factors on one of a tied pair leave the other as it was, and trained tokens change both. */
  private boolean keepsTie() {
    AdapterTensors.Module embedding = stored.modules.get(EMBEDDING);
    AdapterTensors.Module output = stored.modules.get(OUTPUT);
    boolean outputIsCopy = stored.trained.containsKey(OUTPUT + WEIGHT);
    StoredTensor tokens = embedding == null ? null : embedding.parts().get(TOKENS);
    if (output == null
        && !outputIsCopy
        && (embedding == null || embedding.parts().keySet().equals(Set.of(TOKENS)))) {
      return true;
    }
    if (embedding != null && tokens != null && !outputIsCopy) {
      stored
          .modules
          .computeIfAbsent(
              OUTPUT, name -> new AdapterTensors.Module(embedding.name(), new HashMap<>()))
          .parts()
          .putIfAbsent(TOKENS, tokens);
    } else if (config.isSet("ensure_weight_tying") && (embedding == null) != (output == null)) {
      throw config.unmergeable(
          "sets ensure_weight_tying, and only one of the tied pair has factors");
    }
    return embedding == null && output == null;
  }

  /** The same tensors, with rows that are merged as they are read. */
  public List<Tensor> merge(List<Tensor> tensors, int experts) {
    Set<StoredTensor> unused = new HashSet<>();
    stored.modules.values().forEach(module -> unused.addAll(module.parts().values()));
    Merges merges = new Merges(snapshot, config, cache, unused, this::mismatch);
    List<String> missing = new ArrayList<>();
    List<Tensor> merged = new ArrayList<>();
    for (Tensor tensor : tensors) {
      Tensor base =
          tensor.with(
              EditedRows.in(formats.getOrDefault(tensor.name(), tensor.format()), tensor.source()));
      AdapterTensors.Module module = stored.modules.get(tensor.module());
      if (module != null) {
        base = merges.into(base, module);
      }
      if (tensor.expert() != Tensor.NONE) {
        String fused = tensor.module().replaceFirst("\\.\\d+\\.\\w+$", "");
        for (String name : List.of(fused, fused + ".base_layer")) {
          AdapterTensors.Module parameter = stored.modules.get(name);
          base = parameter == null ? base : merges.intoExpert(base, parameter, experts);
        }
      } else if (module == null && tensor.isProjection() && isTargeted(tensor)) {
        missing.add(tensor.module());
      }
      merged.add(base);
    }
    if (!unused.isEmpty()) {
      throw mismatch(
          "the base has no place for "
              + ModelFiles.some(unused.stream().map(StoredTensor::name).sorted().toList()));
    } else if (!missing.isEmpty()) {
      throw mismatch(
          "its config targets modules that it has no tensors for: " + ModelFiles.some(missing));
    }
    return List.copyOf(merged);
  }

  /**
   * The factors, for an engine to apply beside the base. The tensors have passed {@link #merge}.
   *
   * @throws InvalidModelException if the adapter does more than add factors to projections
   */
  public List<LowRankFactors> factors(List<Tensor> tensors) {
    return new Unmerged(snapshot, config, stored).factors(tensors);
  }

  /** Behind a wrapper the adapter has other names than the config's patterns are tried on here. */
  private boolean isTargeted(Tensor tensor) {
    return stored.modules.entrySet().stream()
            .findFirst()
            .filter(module -> module.getKey().equals(module.getValue().name()))
            .isPresent()
        && config.targets(tensor.module(), tensor.layer());
  }

  /** What a user should hear about the base, as sentences. */
  public List<String> notes() {
    ModelSnapshot base = snapshot.base().orElse(null);
    if (base == null) {
      return List.of(
          "The adapter beside the weights is merged into them, as transformers does. If they are merged already, remove its files.");
    }
    List<String> notes = new ArrayList<>();
    String named = config.text("base_model_name_or_path").orElse(base.repository());
    if (!lastPart(named).equals(lastPart(base.repository()))) {
      notes.add(
          "The adapter was trained on %s, and is merged into %s."
              .formatted(named, base.repository()));
    }
    JsonNode own = JsonFiles.objectOrEmpty(AdaptedSnapshot.adapterOf(snapshot), ModelFiles.CONFIG);
    JsonNode bases = JsonFiles.object(base, ModelFiles.CONFIG);
    for (String key : POSITION_KEYS) {
      if (own.hasNonNull(key)
          && bases.has(key)
          && !own.get(key).equals(bases.get(key))
          && !(own.get(key).isNumber() && own.get(key).asDouble() == bases.get(key).asDouble())) {
        notes.add(
            "The adapter's config.json has another %s than its base's. As in peft, the base's holds."
                .formatted(key));
      }
    }
    return notes;
  }

  private static String lastPart(String name) {
    return name.replaceFirst("/+$", "").replaceFirst(".*/", "");
  }

  private InvalidModelException mismatch(String reason) {
    String base = snapshot.base().map(ModelSnapshot::repository).orElse("the weights beside it");
    return new InvalidModelException(
        "The adapter in %s doesn't fit %s: %s.".formatted(snapshot.repository(), base, reason));
  }
}
