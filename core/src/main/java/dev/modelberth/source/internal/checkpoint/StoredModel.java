package dev.modelberth.source.internal.checkpoint;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.adapter.Adapter;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.families.Architecture;
import dev.modelberth.source.internal.families.Architectures;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.files.WorkerPool;
import dev.modelberth.source.internal.pickle.TorchFile;
import dev.modelberth.source.internal.weights.Safetensors;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A model's config and headers, for any architecture. The files are checked; the names are not. */
public final class StoredModel {
  static final String EMBEDDING = "model.embed_tokens.weight";
  static final String OUTPUT = "lm_head.weight";

  private static final int PARALLEL_HEADERS = 8;

  private final ModelSnapshot snapshot;
  private final ModelConfig config;
  private final Map<String, StoredTensor> tensors = new LinkedHashMap<>();
  private final Set<String> leftOut = new LinkedHashSet<>();
  private final Set<String> corrections = new TreeSet<>();
  private final List<String> notes = new ArrayList<>();
  private final @Nullable Architecture family;
  private final @Nullable Adapter adapter;
  private final boolean tied;

  private StoredModel(ModelSnapshot snapshot) {
    this.snapshot = snapshot;
    // Read through itself, a base has its own name in what is said of its files.
    ModelSnapshot base = snapshot.base().orElse(snapshot);
    config = ModelConfig.of(base);
    family = Architectures.find(config).orElse(null);
    if (family != null) {
      family.defaults(config.defaults());
    }
    for (StoredTensor tensor : readHeaders(base).values()) {
      String name = canonicalName(tensor.name()).orElse(null);
      if (name != null && tensors.put(name, tensor) != null) {
        throw new InvalidModelException(
            "%s holds %s under two names.".formatted(base.repository(), name));
      }
    }
    boolean baseTied = (config.tiesEmbeddings() || config.tiesByDefault()) && tieOutput();
    adapter =
        ModelFiles.adapterWeights(snapshot)
            .map(file -> new Adapter(snapshot, readHeader(snapshot, file), this::canonicalName))
            .orElse(null);
    tied = adapter == null ? baseTied : adapter.replace(tensors, baseTied) && tieOutput();
    if (adapter != null) {
      corrections.add("adapter");
      notes.addAll(adapter.notes());
    } else if (ModelFiles.hasHalfAnAdapter(snapshot)) {
      notes.add(
          "An adapter's config or its weights lie here without the other, so none is merged.");
    }
    if (config.tiesEmbeddings() && !tied && tensors.containsKey(OUTPUT)) {
      notes.add("config.json ties lm_head to the embedding, but they differ, so both are kept.");
    }
    if (family != null) {
      notes.addAll(StaleConfig.settle(config, family, tensors));
    }
    if (config.isClassifier() && tensors.remove(OUTPUT) != null) {
      leftOut.add("lm_head, which a classifier never runs");
    }
  }

  /** Empty for a tensor that is left out on purpose. */
  private Optional<String> canonicalName(String stored) {
    String name = family == null ? stored : family.canonicalName(stored);
    Optional<String> part = family == null ? Optional.empty() : family.leavesOut(name, config);
    part.ifPresent(leftOut::add);
    return part.isPresent() || isBuffer(name) ? Optional.empty() : Optional.of(name);
  }

  /** Keeps one copy of tied weights. Two that differ are both kept, as in transformers 5. */
  private boolean tieOutput() {
    StoredTensor embedding = tensors.get(EMBEDDING);
    StoredTensor output = tensors.get(OUTPUT);
    if (output == null) {
      return true;
    }
    TiedWeights.Verdict verdict =
        embedding == null
            ? TiedWeights.Verdict.SAME
            : TiedWeights.compare(snapshot, embedding, output);
    if (verdict == TiedWeights.Verdict.SLIGHTLY_DIFFERENT) {
      corrections.add("untied output");
    }
    if (verdict != TiedWeights.Verdict.SAME) {
      return false;
    }
    tensors.remove(OUTPUT);
    tensors.putIfAbsent(EMBEDDING, output);
    return true;
  }

  private static List<StoredTensor> readHeader(ModelSnapshot snapshot, String file) {
    return ModelFiles.isPickle(file)
        ? TorchFile.read(snapshot, file)
        : Safetensors.read(snapshot, file);
  }

  public static StoredModel of(ModelSnapshot snapshot) {
    return new StoredModel(snapshot);
  }

  private static Map<String, StoredTensor> readHeaders(ModelSnapshot snapshot) {
    List<List<StoredTensor>> headers =
        WorkerPool.map(
            ModelFiles.weights(snapshot), PARALLEL_HEADERS, file -> readHeader(snapshot, file));
    Map<String, StoredTensor> byName = new LinkedHashMap<>();
    for (StoredTensor tensor : headers.stream().flatMap(List::stream).toList()) {
      StoredTensor twin = byName.put(tensor.name(), tensor);
      if (twin != null) {
        throw new InvalidModelException(
            "%s holds %s twice, in %s and in %s."
                .formatted(snapshot.repository(), tensor.name(), twin.file(), tensor.file()));
      }
    }
    List<String> absent =
        ModelFiles.index(snapshot).keySet().stream()
            .filter(name -> !byName.containsKey(name) && !isBuffer(name))
            .toList();
    if (!absent.isEmpty()) {
      throw new InvalidModelException(
          "%s in %s lists tensors that are missing from its files: %s."
              .formatted(
                  ModelFiles.indexName(snapshot).orElseThrow(),
                  snapshot.repository(),
                  ModelFiles.some(absent)));
    }
    return byName;
  }

  /** Tables that old versions of transformers saved, and that every engine computes. */
  private static boolean isBuffer(String name) {
    return name.endsWith(".rotary_emb.inv_freq") || name.endsWith("embeddings.position_ids");
  }

  public ModelConfig config() {
    return config;
  }

  /** The text model's tensors by canonical name. */
  Map<String, StoredTensor> tensors() {
    return tensors;
  }

  /** The parts of the model that are not among the tensors. */
  Set<String> leftOut() {
    return leftOut;
  }

  Optional<Adapter> adapter() {
    return Optional.ofNullable(adapter);
  }

  /** Whether the config ties two matrices that differ, of which an engine would load only one. */
  public boolean isWronglyTied() {
    return config.tiesEmbeddings() && !tied;
  }

  /** Whether some tensor is stored under a name that only transformers knows. */
  public boolean isMisnamedForVllm() {
    return family != null
        && !tensors.values().stream().map(StoredTensor::name).allMatch(family::vllmKnows);
  }

  /** Whether there are only floats, whatever the config says of quantization. */
  public boolean isUnquantized() {
    return tensors.entrySet().stream()
        .allMatch(
            it ->
                it.getValue().dtype().isWeightType()
                    && !ParameterCount.isQuantizationData(it.getKey()));
  }

  /** What was put right beside the config, by names that go into an artifact's id. */
  Set<String> corrections() {
    return corrections;
  }

  /** What a user should hear about how the files were read, as sentences. */
  public List<String> notes() {
    return notes;
  }

  boolean tied() {
    return tied;
  }

  /** The constructor of the public summary, which depends on this class and not the reverse. */
  public interface Summary<T> {
    T of(
        String architecture,
        long parameters,
        long activeParameters,
        int contextLength,
        int layers,
        int hiddenSize,
        int attentionHeads,
        int keyValueHeads,
        int headSize,
        boolean classifier);
  }

  public <T> T summarize(Summary<T> summary) {
    ParameterCount count = ParameterCount.of(tensors, config);
    int hidden = config.firstCount("hidden_size", "n_embd", "d_model", "dim");
    int heads = config.firstCount("num_attention_heads", "n_head", "n_heads");
    int kvHeads = config.firstCount("num_key_value_heads", "num_kv_heads");
    int headSize = config.firstCount("head_dim");
    return summary.of(
        config.architecture(),
        count.total(),
        count.active(),
        config.firstCount("max_position_embeddings", "n_positions", "seq_length", "max_seq_len"),
        config.firstCount("num_hidden_layers", "n_layer", "n_layers", "num_layers"),
        hidden,
        heads,
        kvHeads > 0 ? kvHeads : heads,
        headSize > 0 || heads == 0 ? headSize : hidden / heads,
        config.isClassifier());
  }
}
