package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;

/** Dense Qwen3: Llama with a norm on each head's queries and keys. */
final class Qwen3 implements Architecture {
  @Override
  public String modelType() {
    return "qwen3";
  }

  @Override
  public List<String> classNames() {
    return List.of("Qwen3ForCausalLM", "Qwen3ForSequenceClassification");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults.put("head_dim", 128).put("max_position_embeddings", 32_768);
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    attention(config).describe(layout);
  }

  static Decoder attention(ModelConfig config) {
    boolean bias = config.flag("attention_bias");
    return new Decoder(config).qkNorm(true).qkvBias(bias).outputBias(bias);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    if (config.flag("attention_bias")) {
      throw config.invalid("sets attention_bias, which llama.cpp's Qwen3 lacks");
    }
    gguf.decoder("qwen3", config);
  }
}
