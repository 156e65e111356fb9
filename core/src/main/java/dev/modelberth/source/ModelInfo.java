package dev.modelberth.source;

import dev.modelberth.source.internal.checkpoint.StoredModel;

/**
 * What a model's config and safetensors headers say about it. A number that the config doesn't give
 * is 0.
 *
 * @param architecture the class that config.json names, such as {@code LlamaForCausalLM}
 * @param parameters every weight of the text model; tied weights count once
 * @param activeParameters those that one token uses, which leaves out the experts not chosen
 * @param contextLength in tokens
 * @param classifier whether the model scores a sequence, where others generate text
 */
public record ModelInfo(
    String architecture,
    long parameters,
    long activeParameters,
    int contextLength,
    int layers,
    int hiddenSize,
    int attentionHeads,
    int keyValueHeads,
    int headSize,
    boolean classifier) {

  /**
   * Describes a model of any architecture, quantized or not, without downloading its weights.
   *
   * @throws InvalidModelException if the config or a weight file is missing or malformed
   */
  public static ModelInfo of(ModelSnapshot snapshot) {
    return StoredModel.of(snapshot).summarize(ModelInfo::new);
  }
}
