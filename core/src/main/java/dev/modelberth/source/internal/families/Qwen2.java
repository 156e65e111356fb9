package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;

/** Qwen2 and Qwen2.5: Llama with biases on the queries, keys and values. */
final class Qwen2 implements Architecture {
  @Override
  public String modelType() {
    return "qwen2";
  }

  @Override
  public List<String> classNames() {
    return List.of("Qwen2ForCausalLM", "Qwen2ForSequenceClassification");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults.put("max_position_embeddings", 32_768);
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    new Decoder(config).qkvBias(true).describe(layout);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    gguf.decoder("qwen2", config);
  }
}
