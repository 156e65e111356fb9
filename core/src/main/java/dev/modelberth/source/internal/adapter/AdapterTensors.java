package dev.modelberth.source.internal.adapter;

import dev.modelberth.source.internal.weights.StoredTensor;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An adapter's tensors, sorted by what they do and under the names that the base's have. */
final class AdapterTensors {
  private static final Pattern PART =
      Pattern.compile(
          "(.+?)(?:\\.token_adapter)?\\.(lora_(?:embedding_)?[AB]|lora_magnitude_vector|trainable_tokens_delta)(?:\\.default)?(?:\\.weight|(\\.bias))?");
  private static final Pattern WRAPPERS =
      Pattern.compile(
          "\\.(base_layer|token_adapter|original_module|modules_to_save(\\.default)?)(?=\\.)");

  /**
   * What is merged into one module.
   *
   * @param name as the adapter spells it, which is what its config's patterns match
   * @param parts by names such as lora_A and lora_B.bias
   */
  record Module(String name, Map<String, StoredTensor> parts) {}

  final Map<String, Module> modules = new LinkedHashMap<>();

  /**
   * Tensors of the base that were saved again, such as a resized embedding. A tie holds for them.
   */
  final Map<String, StoredTensor> resaved = new LinkedHashMap<>();

  /** Copies that were trained in place of the base's tensors. */
  final Map<String, StoredTensor> trained = new LinkedHashMap<>();

  /** Takes the canonical name of each tensor, which is empty for a part that is left out. */
  AdapterTensors(
      List<StoredTensor> stored,
      AdapterConfig config,
      Function<String, Optional<String>> canonical) {
    for (StoredTensor tensor : stored) {
      String name = tensor.name().replaceFirst("^base_model\\.model\\.", "");
      Matcher part = PART.matcher(name);
      if (part.matches()) {
        String kind = part.group(2) + Objects.toString(part.group(3), "");
        canonical
            .apply(part.group(1) + ".")
            .map(prefix -> prefix.substring(0, prefix.length() - 1))
            .map(
                module ->
                    modules.computeIfAbsent(
                        module, unused -> new Module(part.group(1), new HashMap<>())))
            .ifPresent(module -> module.parts.put(kind, tensor));
      } else {
        String plain = WRAPPERS.matcher(name).replaceAll("");
        boolean copy =
            name.contains(".modules_to_save.")
                || (name.equals(plain) && config.saves(plain.replaceFirst("\\.\\w+$", "")));
        canonical.apply(plain).ifPresent(key -> (copy ? trained : resaved).put(key, tensor));
      }
    }
  }
}
