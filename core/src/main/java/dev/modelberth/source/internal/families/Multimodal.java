package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The text model inside Mistral Small 3.1 or Gemma 3. It comes out by itself, without vision. */
final class Multimodal implements Architecture {
  private final String modelType;
  private final String className;
  private final Architecture text;
  private final List<String> outerKeys =
      new ArrayList<>(List.of("dtype", "torch_dtype", "transformers_version"));

  /** Takes any further keys that the text model inherits from the config around it. */
  Multimodal(String modelType, String className, Architecture text, String... outerKeys) {
    this.modelType = modelType;
    this.className = className;
    this.text = text;
    this.outerKeys.addAll(List.of(outerKeys));
  }

  @Override
  public String modelType() {
    return modelType;
  }

  @Override
  public List<String> classNames() {
    return List.of(className);
  }

  @Override
  public void defaults(ObjectNode defaults) {
    text.defaults(defaults);
  }

  @Override
  public float normOffset() {
    return text.normOffset();
  }

  /** transformers stores language_model.model.*, and holds model.language_model.* in memory. */
  @Override
  public String canonicalName(String stored) {
    return stored.replaceFirst("^(model\\.)?language_model\\.", "$1");
  }

  @Override
  public Optional<String> leavesOut(String name, ModelConfig config) {
    return name.matches("(model\\.)?(vision_tower|multi_modal_projector)\\..*")
        ? Optional.of("the vision tower")
        : Optional.empty();
  }

  @Override
  public void describe(ModelConfig config, Layout layout) {
    String type = config.value("model_type").asText(modelType);
    if (!type.equals(text.modelType()) && !type.equals(modelType)) {
      throw config.invalid(
          "has a text model of type %s, and only %s is supported"
              .formatted(type, text.modelType()));
    }
    text.describe(config, layout);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    text.describe(config, gguf);
  }

  @Override
  public void editConfig(ObjectNode output, ModelConfig config) {
    output.putArray("architectures").add(text.classNames().get(0));
    output.put("model_type", text.modelType());
    for (String key : outerKeys) {
      if (!config.either(key).isMissingNode() && !config.either(key).isNull()) {
        output.set(key, config.either(key));
      }
    }
  }
}
