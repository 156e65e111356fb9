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
            .computeIfAbsent(name(tensor, profile), name -> new ArrayList<>())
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

  static String name(Tensor tensor, GgufProfile profile) {
    return (tensor.layer() == Tensor.NONE ? "" : "blk." + tensor.layer() + ".")
        + profile.tensorNames().getOrDefault(tensor.role(), usualName(tensor.role()))
        + (tensor.bias() ? ".bias" : ".weight");
  }

  private static String usualName(Role role) {
    return switch (role) {
      case EMBEDDING -> "token_embd";
      case POSITION_EMBEDDING -> "position_embd";
      case TYPE_EMBEDDING -> "token_types";
      case EMBEDDING_NORM -> "token_embd_norm";
      case ATTENTION_NORM -> "attn_norm";
      case QUERY -> "attn_q";
      case KEY -> "attn_k";
      case VALUE -> "attn_v";
      case QUERY_KEY_VALUE -> "attn_qkv";
      case QUERY_LATENT -> "attn_q_a";
      case QUERY_LATENT_NORM -> "attn_q_a_norm";
      case QUERY_FROM_LATENT -> "attn_q_b";
      case KV_LATENT -> "attn_kv_a_mqa";
      case KV_LATENT_NORM -> "attn_kv_a_norm";
      case KV_FROM_LATENT -> "attn_kv_b";
      case QUERY_NORM -> "attn_q_norm";
      case KEY_NORM -> "attn_k_norm";
      case ATTENTION_OUTPUT -> "attn_output";
      case ATTENTION_OUTPUT_NORM -> "attn_output_norm";
      case MLP_NORM -> "ffn_norm";
      case GATE -> "ffn_gate";
      case UP, GATE_UP -> "ffn_up";
      case DOWN -> "ffn_down";
      case LAYER_OUTPUT_NORM -> "layer_output_norm";
      case ROUTER -> "ffn_gate_inp";
      case ROUTER_CORRECTION -> "exp_probs_b";
      case EXPERT_GATE -> "ffn_gate_exps";
      case EXPERT_UP -> "ffn_up_exps";
      case EXPERT_DOWN -> "ffn_down_exps";
      case SHARED_GATE -> "ffn_gate_shexp";
      case SHARED_UP -> "ffn_up_shexp";
      case SHARED_DOWN -> "ffn_down_shexp";
      case OUTPUT_NORM -> "output_norm";
      case OUTPUT -> "output";
      case POOLER, SCORE -> throw new IllegalStateException(role + " belongs in the head's file.");
    };
  }
}
