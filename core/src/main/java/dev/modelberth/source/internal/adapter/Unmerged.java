package dev.modelberth.source.internal.adapter;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.weights.EditedRows;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Takes an adapter's factors as they are, if engines apply them as peft does. */
record Unmerged(ModelSnapshot snapshot, AdapterConfig config, AdapterTensors stored) {
  private static final String TOKENIZER = "tokenizer.json";

  List<LowRankFactors> factors(List<Tensor> tensors) {
    if (config.isSet("use_dora")) {
      throw onlyMerged("is a DoRA");
    } else if (!stored.trained.isEmpty() || !stored.resaved.isEmpty()) {
      Set<String> whole = new TreeSet<>(stored.trained.keySet());
      whole.addAll(stored.resaved.keySet());
      throw onlyMerged("replaces " + ModelFiles.some(List.copyOf(whole)));
    } else if (!hasVocabularyOfBase()) {
      throw onlyMerged("has another vocabulary than its base");
    }
    Map<String, AdapterTensors.Module> left = new LinkedHashMap<>(stored.modules);
    List<LowRankFactors> factors = new ArrayList<>();
    for (Tensor tensor : tensors) {
      AdapterTensors.Module module = tensor.isProjection() ? left.remove(tensor.module()) : null;
      if (module != null) {
        factors.add(factorsOf(tensor, module));
      }
    }
    if (!left.isEmpty()) {
      throw onlyMerged("changes " + ModelFiles.some(List.copyOf(left.keySet())));
    }
    return factors;
  }

  private LowRankFactors factorsOf(Tensor target, AdapterTensors.Module module) {
    if (module.parts().size() > 2) {
      throw onlyMerged("trains a bias in " + target.module());
    }
    float scale = config.scale(module.name());
    Tensor b = factor(target, module, "lora_B");
    EditedRows.Edit scaling =
        (first, count, rows) -> {
          for (int r = 0; r < count; r++) {
            for (int j = 0; j < b.columns(); j++) {
              rows[r][j] *= scale;
            }
          }
        };
    return new LowRankFactors(
        target.module(),
        factor(target, module, "lora_A"),
        b.with(new EditedRows(b.source(), FloatFormat.F32, scaling)));
  }

  private static Tensor factor(Tensor target, AdapterTensors.Module module, String part) {
    StoredTensor tensor = requireNonNull(module.parts().get(part));
    return new Tensor(
        "base_model.model." + target.module() + "." + part + ".weight",
        target.role(),
        false,
        target.layer(),
        Tensor.NONE,
        false,
        tensor.rows(),
        tensor.values());
  }

  /** A server turns ids into text with its base's tokenizer. */
  private boolean hasVocabularyOfBase() {
    ModelSnapshot own = AdaptedSnapshot.adapterOf(snapshot);
    return !ModelFiles.hasTokenizer(own)
        || (own.has(TOKENIZER)
            && vocabulary(own).equals(vocabulary(snapshot.base().orElseThrow())));
  }

  private static List<?> vocabulary(ModelSnapshot model) {
    JsonNode tokenizer = JsonFiles.objectOrEmpty(model, TOKENIZER);
    return List.of(
        tokenizer.at("/model/vocab"),
        tokenizer
            .path("added_tokens")
            .valueStream()
            .map(token -> List.of(token.path("id"), token.path("content"), token.path("special")))
            .toList());
  }

  private InvalidModelException onlyMerged(String reason) {
    return new InvalidModelException(
        "The adapter %s, so an engine can't apply it beside the base.".formatted(reason));
  }
}
