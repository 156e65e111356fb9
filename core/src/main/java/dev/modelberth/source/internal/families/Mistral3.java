package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;
import java.util.Optional;

/** The text model of Mistral Small 3.1 and 3.2. It comes out as a plain Mistral, without vision. */
final class Mistral3 implements Architecture {
  private final Mistral text = new Mistral();

  @Override
  public List<String> classNames() {
    return List.of("Mistral3ForConditionalGeneration");
  }

  @Override
  public void defaults(ObjectNode defaults) {
    text.defaults(defaults);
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
    String type = config.value("model_type").asText("mistral");
    if (!type.equals("mistral")) {
      throw config.invalid("has a text model of type " + type + ", and only mistral is supported");
    }
    text.describe(config, layout);
  }

  @Override
  public void describe(ModelConfig config, GgufProfile gguf) {
    text.describe(config, gguf);
  }

  @Override
  public void editConfig(ObjectNode output, ModelConfig config) {
    output.putArray("architectures").add("MistralForCausalLM");
    output.put("model_type", "mistral");
    for (String key : List.of("dtype", "torch_dtype", "transformers_version")) {
      if (config.either(key).isTextual()) {
        output.set(key, config.either(key));
      }
    }
  }
}
