package dev.modelberth.source.internal.families;

import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;
import java.util.Optional;

/** The families that can be quantized. */
public final class Architectures {
  private static final List<Architecture> ALL =
      List.of(
          new Llama(),
          new Mistral(),
          new Multimodal("mistral3", "Mistral3ForConditionalGeneration", new Mistral()),
          new Mixtral(),
          new Qwen2(),
          new Qwen3(),
          new Qwen3Moe(),
          new Glm4Moe(),
          new Gemma2(),
          new Gemma3(),
          new Multimodal("gemma3", "Gemma3ForConditionalGeneration", new Gemma3(), "eos_token_id"),
          new Phi3(),
          new DeepseekV3(),
          new Bert());

  private Architectures() {}

  /** As in transformers, model_type decides. Only a config without one goes by its class. */
  public static Optional<Architecture> find(ModelConfig config) {
    Optional<String> type = config.modelType();
    return type.isEmpty()
        ? byClass(config)
        : ALL.stream().filter(it -> it.modelType().equals(type.get())).findFirst();
  }

  private static Optional<Architecture> byClass(ModelConfig config) {
    return ALL.stream().filter(it -> it.classNames().contains(config.architecture())).findFirst();
  }

  /** The family, if it describes the config's class. */
  public static Architecture require(ModelConfig config, String repository) {
    return find(config)
        .filter(it -> it.classNames().contains(config.architecture()))
        .orElseThrow(() -> unknown(config, repository));
  }

  private static InvalidModelException unknown(ModelConfig config, String repository) {
    String type = config.modelType().orElse("none");
    Optional<Architecture> named = byClass(config);
    if (named.isPresent()) {
      return config.invalid(
          "names %s, but transformers goes by its model_type, %s, which is not that class's. If the model is one, set model_type to %s"
              .formatted(config.architecture(), type, named.get().modelType()));
    }
    List<String> known = ALL.stream().flatMap(family -> family.classNames().stream()).toList();
    return new InvalidModelException(
        ("%s has the unknown architecture %s (model_type %s). These can be quantized: %s."
                + " The as-is recipe copies any other.")
            .formatted(repository, config.architecture(), type, String.join(", ", known)));
  }
}
