package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;

/** Phi-3 and Phi-4: Llama with its projections fused, and LongRoPE. */
final class Phi3 implements Architecture {
  @Override
  public String modelType() {
    return "phi3";
  }

  @Override
  public List<String> classNames() {
    return List.of("Phi3ForCausalLM");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    defaults
        .put("max_position_embeddings", 4096)
        .put("original_max_position_embeddings", 4096)
        .put("rms_norm_eps", 1e-5);
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    new Decoder(config).fusedProjections().partialRope().describe(layout);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    gguf.decoder("phi3", config)
        .count("attention.sliding_window", 0)
        .endContextAtWindow("Phi-3", config);
  }

  /** The repository's Python files are not copied, and transformers has the family built in. */
  @Override
  public void editConfig(ObjectNode output, ModelConfig config) {
    output.remove("auto_map");
  }
}
