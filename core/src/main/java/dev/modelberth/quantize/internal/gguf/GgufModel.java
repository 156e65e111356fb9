package dev.modelberth.quantize.internal.gguf;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.checkpoint.Checkpoint;
import dev.modelberth.source.internal.config.ModelConfig;
import dev.modelberth.source.internal.families.GgufProfile;
import dev.modelberth.source.internal.families.Role;
import dev.modelberth.source.internal.families.Tensor;
import dev.modelberth.source.internal.weights.EditedRows;
import dev.modelberth.source.internal.weights.FloatFormat;
import dev.modelberth.source.internal.weights.SlicedRows;
import dev.modelberth.source.internal.weights.TensorRows;
import dev.modelberth.source.internal.weights.TransposedRows;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A checkpoint as llama.cpp wants it: keys, vocabulary and tensors, whatever their type will be.
 *
 * @param metadata every key but those that depend on the recipe, which the writer adds
 * @param tensors in the order of the model; a classifier's head is not among them
 * @param notes what a user should hear about this form of the model, as sentences
 * @param corrections those of this form alone, by names that go into the artifact's id
 */
record GgufModel(
    GgufMetadata metadata, List<GgufTensor> tensors, List<String> notes, Set<String> corrections) {
  private static final int POOL_FIRST_TOKEN = 2;
  private static final int POOL_LAST_TOKEN = 3;

  /**
   * Reads the tokenizer's files, and no weights.
   *
   * @throws InvalidModelException if llama.cpp can't run the model as transformers does
   */
  static GgufModel of(Checkpoint checkpoint) {
    ModelConfig config = checkpoint.config();
    GgufProfile profile = checkpoint.ggufProfile();
    GgufMetadata metadata = new GgufMetadata();
    List<GgufTensor> tensors = new ArrayList<>();
    putShape(metadata, config, profile);
    if (profile.rotary()) {
      tensors.addAll(GgufRope.describe(config, profile, metadata));
    }
    tensors.addAll(copiedTensors(checkpoint, profile));
    List<String> notes = new ArrayList<>(profile.notes());
    notes.addAll(GgufTokenizer.describe(checkpoint, profile, metadata));
    return new GgufModel(metadata, List.copyOf(tensors), List.copyOf(notes), profile.corrections());
  }

  private static void putShape(GgufMetadata metadata, ModelConfig config, GgufProfile profile) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    counts.put("block_count", config.layers());
    counts.put("context_length", config.contextLength());
    counts.put("embedding_length", config.hiddenSize());
    counts.put("feed_forward_length", config.intermediateSize());
    counts.put("attention.head_count", config.heads());
    if (config.isClassifier()) {
      counts.put("pooling_type", profile.rotary() ? POOL_LAST_TOKEN : POOL_FIRST_TOKEN);
    }
    counts.putAll(profile.counts());
    String prefix = profile.name() + ".";
    metadata.putString("general.architecture", profile.name());
    counts.forEach((key, value) -> metadata.putU32(prefix + key, value));
    profile.numbers().forEach((key, value) -> metadata.putF32(prefix + key, value));
    profile.flags().forEach((key, value) -> metadata.putBool(prefix + key, value));
  }

  private static List<GgufTensor> copiedTensors(Checkpoint checkpoint, GgufProfile profile) {
    Map<String, List<Tensor>> sourcesByName = new LinkedHashMap<>();
    for (Tensor tensor : checkpoint.tensors()) {
      if (tensor.role() == Role.KV_FROM_LATENT) {
        String layer = "blk." + tensor.layer();
        sourcesByName.put(layer + ".attn_k_b.weight", perHead(tensor, checkpoint.config(), true));
        sourcesByName.put(layer + ".attn_v_b.weight", perHead(tensor, checkpoint.config(), false));
      } else if (!tensor.role().isClassifierHead()) {
        sourcesByName
            .computeIfAbsent(GgufNames.of(tensor, profile.tensorNames()), name -> new ArrayList<>())
            .add(withOffset(tensor, checkpoint.normOffset()));
      }
    }
    List<GgufTensor> tensors = new ArrayList<>();
    sourcesByName.forEach(
        (name, sources) -> {
          Role role = sources.get(0).role();
          boolean reordered = profile.interleavesRope() && (role == Role.QUERY || role == Role.KEY);
          int head = reordered ? checkpoint.config().headDim() : 0;
          tensors.add(new GgufTensor.Copied(name, List.copyOf(sources), head));
        });
    return tensors;
  }

  /** llama.cpp multiplies by a norm's weight as it is. */
  private static Tensor withOffset(Tensor tensor, float offset) {
    if (offset == 0 || !tensor.role().isNorm()) {
      return tensor;
    }
    return tensor.with(
        new EditedRows(
            tensor.source(),
            FloatFormat.F32,
            (first, count, rows) -> {
              for (int j = 0; j < rows[0].length; j++) {
                rows[0][j] += offset;
              }
            }));
  }

  /** Each head's keys, transposed, or its values. llama.cpp stacks them as it does experts. */
  private static List<Tensor> perHead(Tensor both, ModelConfig config, boolean keys) {
    int headRows = both.rows() / config.heads();
    int keyRows = headRows - config.count("v_head_dim");
    List<Tensor> heads = new ArrayList<>();
    for (int head = 0; head < config.heads(); head++) {
      TensorRows rows = new SlicedRows(both.source(), head * headRows + (keys ? 0 : keyRows));
      heads.add(
          new Tensor(
              both.name(),
              both.role(),
              false,
              both.layer(),
              head,
              false,
              keys ? both.columns() : headRows - keyRows,
              keys ? new TransposedRows(rows, keyRows) : rows));
    }
    return heads;
  }
}
