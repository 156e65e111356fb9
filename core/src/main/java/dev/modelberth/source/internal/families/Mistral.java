package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;

/** Mistral 7B, Nemo and Small, which llama.cpp runs as Llama. */
final class Mistral implements Architecture {
  @Override
  public String modelType() {
    return "mistral";
  }

  @Override
  public List<String> classNames() {
    return List.of("MistralForCausalLM", "MistralForSequenceClassification");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults
        .put("num_key_value_heads", 8)
        .put("max_position_embeddings", 131_072)
        .put("sliding_window", 4096);
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    new Decoder(config).describe(layout);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    gguf.decoder("llama", config).interleaveRope();
    gguf.endContextAtWindow("Mistral", config);
  }
}
