package dev.modelberth.source.internal.checkpoint;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.families.Architecture;
import dev.modelberth.source.internal.families.Architectures;
import dev.modelberth.source.internal.files.ModelFiles;
import dev.modelberth.source.internal.files.WorkerPool;
import dev.modelberth.source.internal.weights.Safetensors;
import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A model's config and headers, for any architecture. The files are checked; the names are not. */
public final class StoredModel {
  static final String EMBEDDING = "model.embed_tokens.weight";
  static final String OUTPUT = "lm_head.weight";

  private static final int PARALLEL_HEADERS = 8;
  private static final int TIE_SAMPLES = 4;
  private static final int TIE_SAMPLE_BYTES = 2048;

  private final ModelSnapshot snapshot;
  private final ModelConfig config;
  private final Map<String, StoredTensor> tensors = new LinkedHashMap<>();
  private final Map<String, String> leftOut = new LinkedHashMap<>();
  private final boolean tied;

  private StoredModel(ModelSnapshot snapshot, ModelConfig config) {
    this.snapshot = snapshot;
    this.config = config;
    Optional<Architecture> known = Architectures.find(config);
    known.ifPresent(family -> family.defaults(config.defaults()));
    for (StoredTensor tensor : readHeaders(snapshot).values()) {
      String name = known.map(it -> it.canonicalName(tensor.name())).orElse(tensor.name());
      Optional<String> part = known.flatMap(it -> it.leavesOut(name, config));
      if (part.isPresent()) {
        leftOut.put(name, part.get());
      } else if (!isBuffer(name) && tensors.put(name, tensor) != null) {
        throw new InvalidModelException(
            "%s holds %s under two names.".formatted(snapshot.repository(), name));
      }
    }
    this.tied = tieOutput();
  }

  public static StoredModel of(ModelSnapshot snapshot) {
    return of(snapshot, ModelConfig.of(snapshot));
  }

  static StoredModel of(ModelSnapshot snapshot, ModelConfig config) {
    return new StoredModel(snapshot, config);
  }

  private static Map<String, StoredTensor> readHeaders(ModelSnapshot snapshot) {
    List<List<StoredTensor>> headers =
        WorkerPool.map(
            ModelFiles.weights(snapshot),
            PARALLEL_HEADERS,
            file -> Safetensors.read(snapshot, file));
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
              .formatted(ModelFiles.INDEX, snapshot.repository(), ModelFiles.some(absent)));
    }
    return byName;
  }

  /** Tables that old versions of transformers saved, and that every engine computes. */
  private static boolean isBuffer(String name) {
    return name.endsWith(".rotary_emb.inv_freq") || name.endsWith("embeddings.position_ids");
  }

  /**
   * Keeps one copy of tied weights. An output matrix that was trained apart from the embedding is
   * kept whatever the config says, as in transformers 5; samples of both tell the two cases apart.
   */
  private boolean tieOutput() {
    StoredTensor embedding = tensors.get(EMBEDDING);
    StoredTensor output = tensors.get(OUTPUT);
    if (!config.tiesEmbeddings().orElse(false)) {
      return false;
    }
    if (output == null) {
      return true;
    }
    if (embedding != null && !looksIdentical(embedding, output)) {
      return false;
    }
    tensors.remove(OUTPUT);
    tensors.putIfAbsent(EMBEDDING, output);
    return true;
  }

  private boolean looksIdentical(StoredTensor one, StoredTensor other) {
    if (one.dtype() != other.dtype() || !one.shape().equals(other.shape())) {
      return false;
    }
    int length = (int) Math.min(TIE_SAMPLE_BYTES, one.length());
    for (int i = 0; i < TIE_SAMPLES; i++) {
      long at = (one.length() - length) * i / (TIE_SAMPLES - 1);
      if (!Arrays.equals(
          snapshot.read(one.file(), one.offset() + at, length),
          snapshot.read(other.file(), other.offset() + at, length))) {
        return false;
      }
    }
    return true;
  }

  public ModelConfig config() {
    return config;
  }

  /** The text model's tensors by canonical name. */
  Map<String, StoredTensor> tensors() {
    return tensors;
  }

  /** For each tensor outside the text model, the part that it belongs to. */
  Map<String, String> leftOut() {
    return leftOut;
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
