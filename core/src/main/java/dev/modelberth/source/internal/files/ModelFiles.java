package dev.modelberth.source.internal.files;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Picks the files that make up a model, whatever its architecture. */
public final class ModelFiles {
  public static final String CONFIG = "config.json";
  public static final String INDEX = "model.safetensors.index.json";
  public static final String SINGLE = "model.safetensors";
  public static final String ADAPTER_CONFIG = "adapter_config.json";
  public static final String GENERATION_CONFIG = "generation_config.json";

  /** Where the weights start, in the order in which transformers looks. */
  private static final List<String> ENTRIES =
      List.of(SINGLE, INDEX, "pytorch_model.bin", "pytorch_model.bin.index.json");

  private static final List<String> ADAPTERS =
      List.of("adapter_model.safetensors", "adapter_model.bin");

  /** What a server or a client needs beside the config and the weights. */
  private static final List<String> COMPANIONS =
      List.of(
          "added_tokens.json",
          "chat_template.jinja",
          "chat_template.json",
          GENERATION_CONFIG,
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

  /** The weight files that transformers would load: a single one, or else those of an index. */
  public static List<String> weights(ModelSnapshot snapshot) {
    String entry = entry(snapshot).orElseThrow(() -> noWeights(snapshot));
    if (indexName(snapshot).isEmpty()) {
      return List.of(entry);
    }
    List<String> shards = index(snapshot).values().stream().distinct().sorted().toList();
    List<String> missing = shards.stream().filter(shard -> !snapshot.has(shard)).toList();
    if (!missing.isEmpty()) {
      throw new InvalidModelException(
          "%s lacks %d of the %d files that %s names: %s. Its upload or copy may be unfinished."
              .formatted(
                  snapshot.repository(), missing.size(), shards.size(), entry, some(missing)));
    }
    return shards;
  }

  private static Optional<String> entry(ModelSnapshot snapshot) {
    return ENTRIES.stream().filter(snapshot::has).findFirst();
  }

  /** The index that names the weight files, if there are several. */
  public static Optional<String> indexName(ModelSnapshot snapshot) {
    return entry(snapshot).filter(name -> name.endsWith(".json"));
  }

  public static boolean isPickle(String name) {
    return name.endsWith(".bin");
  }

  /** Whether this is an adapter whose base lies elsewhere. */
  public static boolean needsBase(ModelSnapshot snapshot) {
    return snapshot.has(ADAPTER_CONFIG) && entry(snapshot).isEmpty();
  }

  /** The weights of the adapter that transformers would apply. */
  public static Optional<String> adapterWeights(ModelSnapshot snapshot) {
    return ADAPTERS.stream()
        .filter(name -> snapshot.has(ADAPTER_CONFIG) && snapshot.has(name))
        .findFirst();
  }

  /** Whether there is an adapter's config or its weights, without the other. */
  public static boolean hasHalfAnAdapter(ModelSnapshot snapshot) {
    return snapshot.has(ADAPTER_CONFIG) != ADAPTERS.stream().anyMatch(snapshot::has);
  }

  /** The names to ask for where a repository can't be listed. The index names the rest. */
  public static List<String> usualNames() {
    return Stream.of(List.of(CONFIG, ADAPTER_CONFIG), ENTRIES, ADAPTERS, COMPANIONS, FOREIGN)
        .flatMap(Collection::stream)
        .toList();
  }

  /** Everything that makes up the model: config, weights, index, adapter, companions and code. */
  public static List<String> all(ModelSnapshot snapshot) {
    List<String> names = new ArrayList<>();
    if (!needsBase(snapshot) || snapshot.has(CONFIG)) {
      names.add(snapshot.file(CONFIG).name());
    }
    if (!needsBase(snapshot)) {
      names.addAll(weights(snapshot));
      indexName(snapshot).ifPresent(names::add);
    }
    adapterWeights(snapshot).ifPresent(name -> names.addAll(List.of(ADAPTER_CONFIG, name)));
    names.addAll(companions(snapshot));
    snapshot.fileNames().stream().filter(ModelFiles::isForeign).sorted().forEach(names::add);
    return names.stream().distinct().toList();
  }

  /** The tokenizer, chat template and generation files that the repository has. */
  public static List<String> companions(ModelSnapshot snapshot) {
    return COMPANIONS.stream().filter(snapshot::has).toList();
  }

  public static boolean hasTokenizer(ModelSnapshot snapshot) {
    return hasAny(snapshot, "tokenizer\\.(json|model)|tekken\\.json|vocab\\.(json|txt)");
  }

  private static boolean isForeign(String name) {
    return FOREIGN.contains(name) || name.matches("\\w+\\.(py|tiktoken)");
  }

  /** The file of each tensor, as the index has it. Empty where there is a single file. */
  public static Map<String, String> index(ModelSnapshot snapshot) {
    Map<String, String> files = new LinkedHashMap<>();
    String index = indexName(snapshot).orElse(null);
    if (index == null) {
      return files;
    }
    for (Map.Entry<String, JsonNode> entry :
        JsonFiles.object(snapshot, index).path("weight_map").properties()) {
      String file = entry.getValue().asText();
      if (!entry.getValue().isTextual() || !isPlainName(file)) {
        throw new InvalidModelException(
            "%s in %s puts %s in %s, which is not a file of the model's own folder."
                .formatted(index, snapshot.repository(), entry.getKey(), entry.getValue()));
      }
      files.put(entry.getKey(), file);
    }
    if (files.isEmpty()) {
      throw new InvalidModelException(
          "%s in %s has no weight_map.".formatted(index, snapshot.repository()));
    }
    return files;
  }

  private static boolean isPlainName(String file) {
    return !file.isEmpty() && !file.startsWith(".") && !file.contains("/") && !file.contains("\\");
  }

  private static InvalidModelException noWeights(ModelSnapshot snapshot) {
    String advice = "";
    if (hasAny(snapshot, "adapter_model\\..*")) {
      advice = " It holds an adapter's weights, which need their " + ADAPTER_CONFIG + ".";
    } else if (hasAny(snapshot, ".*\\.(bin|pt|pth)")) {
      advice = " Of pickles, only pytorch_model.bin and its shards are read: use save_pretrained.";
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
