package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;
import java.util.stream.IntStream;

/** Gemma 2: norms on both sides of each block, capped logits, and a window in every other layer. */
final class Gemma2 implements Architecture {
  @Override
  public String modelType() {
    return "gemma2";
  }

  @Override
  public List<String> classNames() {
    return List.of("Gemma2ForCausalLM", "Gemma2ForSequenceClassification");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    sharedDefaults(defaults)
        .put("vocab_size", 256_000)
        .put("max_position_embeddings", 8192)
        .put("attn_logit_softcapping", 50.0)
        .put("final_logit_softcapping", 30.0);
  }

  static ObjectNode sharedDefaults(ObjectNode defaults) {
    return defaults
        .put("hidden_size", 2304)
        .put("intermediate_size", 9216)
        .put("num_hidden_layers", 26)
        .put("num_attention_heads", 8)
        .put("num_key_value_heads", 4)
        .put("head_dim", 256)
        .put("query_pre_attn_scalar", 256)
        .put("sliding_window", 4096)
        .put(ModelConfig.TIE, true);
  }

  @Override
  public float normOffset() {
    return 1;
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    if (!layout.tied() && !config.isClassifier()) {
      throw config.invalid(
          "is Gemma 2's, whose lm_head differs here from its embedding. llama.cpp and vLLM would both use the embedding, so train with the two tied");
    }
    decoder(config).describe(layout);
  }

  static Decoder decoder(ModelConfig config) {
    boolean bias = config.flag("attention_bias");
    return new Decoder(config).outputNorms().qkvBias(bias).outputBias(bias);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    if (!config.has("attn_logit_softcapping") || !config.has("final_logit_softcapping")) {
      throw config.invalid("turns a logit cap off, which llama.cpp's Gemma 2 can't");
    }
    profile("gemma2", config, gguf, 2, 46)
        .number("attn_logit_softcapping", config.number("attn_logit_softcapping", 0))
        .number("final_logit_softcapping", config.number("final_logit_softcapping", 0));
  }

  /**
   * What both generations share.
   *
   * @param period every so many layers have full attention
   * @param largeLayers the depth by which llama.cpp knows the 27B model, whose queries it scales
   *     apart
   */
  static GgufProfile profile(
      String name, ModelConfig config, GgufProfile gguf, int period, int largeLayers) {
    int scalar =
        config.layers() == largeLayers ? config.hiddenSize() / config.heads() : config.headDim();
    if (config.number("query_pre_attn_scalar", scalar) != scalar) {
      throw config.invalid(
          "has a query_pre_attn_scalar other than %d, which llama.cpp would take"
              .formatted(scalar));
    }
    List<String> types = config.layerTypes();
    if (IntStream.range(0, types.size())
        .anyMatch(i -> types.get(i).equals("full_attention") != ((i + 1) % period == 0))) {
      throw config.invalid("has layer_types that don't repeat, which llama.cpp can't run");
    }
    if (config.flag("attention_bias") || config.flag("use_bidirectional_attention")) {
      throw config.invalid(
          "sets attention_bias or use_bidirectional_attention, which llama.cpp's Gemma lacks");
    }
    return gguf.decoder(name, config)
        .activation("hidden_activation", "gelu_pytorch_tanh", "gelu_new")
        .ownWindows()
        .count("attention.sliding_window", config.count("sliding_window"))
        .rename(Role.ATTENTION_OUTPUT_NORM, "post_attention_norm")
        .rename(Role.LAYER_OUTPUT_NORM, "post_ffw_norm");
  }
}
