package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;

/** Llama 2 and 3, and the many models that borrow the class, such as SmolLM2. */
final class Llama implements Architecture {
  @Override
  public String modelType() {
    return "llama";
  }

  @Override
  public List<String> classNames() {
    return List.of("LlamaForCausalLM", "LlamaForSequenceClassification");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults.put("max_position_embeddings", 2048);
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    new Decoder(config)
        .qkvBias(config.flag("attention_bias"))
        .outputBias(config.flag("attention_bias"))
        .mlpBias(config.flag("mlp_bias"))
        .describe(layout);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    gguf.decoder("llama", config).interleaveRope();
  }
}
