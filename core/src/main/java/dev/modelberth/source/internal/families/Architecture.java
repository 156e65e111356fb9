package dev.modelberth.source.internal.families;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.internal.config.ModelConfig;
import java.util.List;
import java.util.Optional;

/** All that sets one family of models apart. To add a family, implement this and list it. */
public interface Architecture {
  /** The model_type by which transformers knows the family. */
  String modelType();

  /** The classes in transformers that this describes. */
  List<String> classNames();

  /** Names every tensor that a model with this config has, and refuses what no engine runs. */
  void describe(ModelConfig config, Layout layout);

  /** Says how llama.cpp runs such a model. */
  void describe(ModelConfig config, GgufProfile gguf);

  /** Adds what transformers assumes for keys that a config leaves out. */
  default void defaults(ObjectNode defaults) {}

  /** What a norm adds to its weight before it multiplies by it. */
  default float normOffset() {
    return 0;
  }

  /** The name that a stored tensor is described and written under. */
  default String canonicalName(String stored) {
    return stored;
  }

  /** Whether vLLM finds a tensor that is stored under this name. */
  default boolean vllmKnows(String stored) {
    return true;
  }

  /** The part that a tensor belongs to, if that part is left out on purpose. */
  default Optional<String> leavesOut(String name, ModelConfig config) {
    return Optional.empty();
  }

  /** Edits the config of a compressed-tensors artifact to agree with what was left out. */
  default void editConfig(ObjectNode output, ModelConfig config) {}
}
