package dev.modelberth.source.internal.files;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Picks the files that make up a model, whatever its architecture. */
public final class ModelFiles {
  public static final String CONFIG = "config.json";
  public static final String INDEX = "model.safetensors.index.json";
  public static final String SINGLE = "model.safetensors";

  /** What a server or a client needs beside the config and the weights. */
  private static final List<String> COMPANIONS =
      List.of(
          "added_tokens.json",
          "chat_template.jinja",
          "chat_template.json",
          "generation_config.json",
          "merges.txt",
          "special_tokens_map.json",
          "tekken.json",
          "tokenizer.json",
          "tokenizer.model",
          "tokenizer_config.json",
          "vocab.json",
          "vocab.txt");

  /** What only a model that was quantized elsewhere, or is of another kind, may need too. */
  private static final Set<String> FOREIGN =
      Set.of(
          "hf_quant_config.json",
          "preprocessor_config.json",
          "processor_config.json",
          "quant_config.json",
          "quantization_config.json",
          "quantize_config.json",
          "spiece.model",
          "tiktoken.model",
          "video_preprocessor_config.json");

  private ModelFiles() {}

  /** The safetensors files that transformers would load: the single one, or else the index's. */
  public static List<String> weights(ModelSnapshot snapshot) {
    if (snapshot.has(SINGLE)) {
      return List.of(SINGLE);
    }
    if (!snapshot.has(INDEX)) {
      throw noWeights(snapshot);
    }
    List<String> shards = index(snapshot).values().stream().distinct().sorted().toList();
    List<String> missing = shards.stream().filter(shard -> !snapshot.has(shard)).toList();
    if (!missing.isEmpty()) {
      throw new InvalidModelException(
          "%s lacks %d of the %d files that %s names: %s. Its upload or copy may be unfinished."
              .formatted(
                  snapshot.repository(), missing.size(), shards.size(), INDEX, some(missing)));
    }
    return shards;
  }

  /** The tokenizer, chat template and generation files that the repository has. */
  public static List<String> companions(ModelSnapshot snapshot) {
    return COMPANIONS.stream().filter(snapshot::has).toList();
  }

  /** The names to ask for where a repository can't be listed. The index names the rest. */
  public static List<String> usualNames() {
    return Stream.of(List.of(CONFIG, SINGLE, INDEX), COMPANIONS, FOREIGN)
        .flatMap(Collection::stream)
        .toList();
  }

  public static boolean hasTokenizer(ModelSnapshot snapshot) {
    return hasAny(snapshot, "tokenizer\\.(json|model)|tekken\\.json|vocab\\.(json|txt)");
  }

  /** Everything that a copy of the model needs: config, weights, index, companions and code. */
  public static List<String> all(ModelSnapshot snapshot) {
    List<String> names = new ArrayList<>();
    names.add(snapshot.file(CONFIG).name());
    names.addAll(weights(snapshot));
    if (!snapshot.has(SINGLE)) {
      names.add(INDEX);
    }
    names.addAll(companions(snapshot));
    snapshot.fileNames().stream().filter(ModelFiles::isForeign).sorted().forEach(names::add);
    return names.stream().distinct().toList();
  }

  private static boolean isForeign(String name) {
    return FOREIGN.contains(name) || name.matches("\\w+\\.(py|tiktoken)");
  }

  /** The file of each tensor, as the index has it. Empty where there is a single file. */
  public static Map<String, String> index(ModelSnapshot snapshot) {
    Map<String, String> files = new LinkedHashMap<>();
    if (snapshot.has(SINGLE)) {
      return files;
    }
    for (Map.Entry<String, JsonNode> entry :
        JsonFiles.object(snapshot, INDEX).path("weight_map").properties()) {
      String file = entry.getValue().asText();
      if (!entry.getValue().isTextual() || !isPlainName(file)) {
        throw new InvalidModelException(
            "%s in %s puts %s in %s, which is not a file of the model's own folder."
                .formatted(INDEX, snapshot.repository(), entry.getKey(), entry.getValue()));
      }
      files.put(entry.getKey(), file);
    }
    if (files.isEmpty()) {
      throw new InvalidModelException(
          "%s in %s has no weight_map.".formatted(INDEX, snapshot.repository()));
    }
    return files;
  }

  private static boolean isPlainName(String file) {
    return !file.isEmpty() && !file.startsWith(".") && !file.contains("/") && !file.contains("\\");
  }

  private static InvalidModelException noWeights(ModelSnapshot snapshot) {
    String advice = "";
    if (snapshot.has("adapter_config.json")) {
      advice = " It holds a LoRA adapter: merge that into its base model first.";
    } else if (hasAny(snapshot, ".*\\.(bin|pt|pth)")) {
      advice = " Pickled PyTorch weights are never read: save the model as safetensors.";
    } else if (hasAny(snapshot, ".*\\.gguf")) {
      advice = " It holds GGUF files: give the repository that they were made from.";
    } else if (hasAny(snapshot, ".*\\.safetensors")) {
      advice = " Other safetensors files are read only when the index names them.";
    }
    return new InvalidModelException(
        "%s has neither %s nor %s.%s".formatted(snapshot.repository(), SINGLE, INDEX, advice));
  }

  private static boolean hasAny(ModelSnapshot snapshot, String pattern) {
    return snapshot.fileNames().stream()
        .anyMatch(name -> name.matches(pattern) && !name.equals("training_args.bin"));
  }

  /** The first few names, for a message. */
  public static String some(Collection<String> names) {
    int shown = 8;
    String first = names.stream().limit(shown).collect(Collectors.joining(", "));
    return names.size() > shown ? first + " and " + (names.size() - shown) + " more" : first;
  }
}
