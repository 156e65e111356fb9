package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;

/** A BERT sequence classifier, such as unitary/toxic-bert. */
final class Bert implements Architecture {
  @Override
  public String modelType() {
    return "bert";
  }

  @Override
  public List<String> classNames() {
    return List.of("BertForSequenceClassification");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults.put("max_position_embeddings", 512).put("type_vocab_size", 2);
  }

  /** Checkpoints that came from TensorFlow keep its names for a norm's weight and bias. */
  @Override
  public String canonicalName(String stored) {
    return stored
        .replace("LayerNorm.gamma", "LayerNorm.weight")
        .replace("LayerNorm.beta", "LayerNorm.bias");
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    int hidden = config.hiddenSize();
    int wide = config.intermediateSize();
    int types = config.count("type_vocab_size");
    String embeddings = "bert.embeddings.";
    Layout.Scope top = layout.top();
    top.matrix(Role.EMBEDDING, embeddings + "word_embeddings", config.vocabularySize(), hidden);
    top.matrix(
        Role.POSITION_EMBEDDING,
        embeddings + "position_embeddings",
        config.contextLength(),
        hidden);
    top.matrix(Role.TYPE_EMBEDDING, embeddings + "token_type_embeddings", types, hidden);
    layerNorm(top, Role.EMBEDDING_NORM, embeddings + "LayerNorm", hidden);
    for (int i = 0; i < config.layers(); i++) {
      Layout.Scope layer = layout.layer("bert.encoder.layer.", i);
      layer.linear(Role.QUERY, "attention.self.query", hidden, hidden, true);
      layer.linear(Role.KEY, "attention.self.key", hidden, hidden, true);
      layer.linear(Role.VALUE, "attention.self.value", hidden, hidden, true);
      layer.linear(Role.ATTENTION_OUTPUT, "attention.output.dense", hidden, hidden, true);
      layerNorm(layer, Role.ATTENTION_OUTPUT_NORM, "attention.output.LayerNorm", hidden);
      layer.linear(Role.UP, "intermediate.dense", wide, hidden, true);
      layer.linear(Role.DOWN, "output.dense", hidden, wide, true);
      layerNorm(layer, Role.LAYER_OUTPUT_NORM, "output.LayerNorm", hidden);
    }
    top.linear(Role.POOLER, "bert.pooler.dense", hidden, hidden, true);
    top.linear(Role.SCORE, "classifier", config.labels(), hidden, true);
  }

  private static void layerNorm(Layout.Scope scope, Role role, String module, int size) {
    scope.norm(role, module, size);
    scope.bias(role, module + ".bias", size);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    String activation = config.value("hidden_act").asText("gelu");
    String positions = config.value("position_embedding_type").asText("absolute");
    if (!activation.startsWith("gelu") || !positions.equals("absolute")) {
      throw config.invalid(
          "asks for %s and %s positions, and llama.cpp's BERT has gelu and absolute ones"
              .formatted(activation, positions));
    }
    if (config.flag("is_decoder")) {
      throw config.invalid("sets is_decoder, and llama.cpp's BERT attends both ways");
    }
    gguf.named("bert")
        .flag("attention.causal", false)
        .number("attention.layer_norm_epsilon", config.number("layer_norm_eps", 1e-12));
  }
}
