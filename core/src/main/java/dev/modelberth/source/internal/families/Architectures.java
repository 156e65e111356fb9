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
          new Mistral3(),
          new Qwen2(),
          new Qwen3(),
          new Qwen3Moe(),
          new Glm4Moe(),
          new Bert());

  private Architectures() {}

  public static Optional<Architecture> find(ModelConfig config) {
    String name = config.architecture();
    return ALL.stream().filter(known -> known.classNames().contains(name)).findFirst();
  }

  public static Architecture require(ModelConfig config, String repository) {
    return find(config).orElseThrow(() -> unknown(config, repository));
  }

  private static InvalidModelException unknown(ModelConfig config, String repository) {
    List<String> known = ALL.stream().flatMap(family -> family.classNames().stream()).toList();
    return new InvalidModelException(
        ("%s has the unknown architecture %s. These can be quantized: %s."
                + " The as-is recipe copies any other.")
            .formatted(repository, config.architecture(), String.join(", ", known)));
  }
}
