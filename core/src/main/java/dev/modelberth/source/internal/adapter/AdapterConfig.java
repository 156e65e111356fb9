package dev.modelberth.source.internal.adapter;

import com.fasterxml.jackson.databind.JsonNode;
import dev.modelberth.source.InvalidModelException;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.JsonFiles;
import dev.modelberth.source.internal.files.ModelFiles;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** An adapter_config.json that describes an adapter which can be merged. */
final class AdapterConfig {
  /**
   * The others change the base before training, so that the adapter doesn't fit the published one.
   */
  private static final Set<String> PLAIN_STARTS =
      Set.of("true", "false", "gaussian", "eva", "orthogonal");

  /** peft turns on each variant of LoRA with such a key, so one that is new is refused too. */
  private static final Pattern VARIANT =
      Pattern.compile("use_.*|.*_config|layer_replication|alora_invocation_tokens");

  private static final Set<String> MERGEABLE_VARIANTS =
      Set.of("use_rslora", "use_dora", "eva_config", "runtime_config", "megatron_config");

  private final String repository;
  private final JsonNode json;

  AdapterConfig(ModelSnapshot snapshot) {
    repository = snapshot.repository();
    json = JsonFiles.object(snapshot, ModelFiles.ADAPTER_CONFIG);
    String type = json.path("peft_type").asText("LORA");
    if (!type.equals("LORA") && !type.equals("TRAINABLE_TOKENS")) {
      throw unmergeable("has the peft_type " + type);
    }
    String start = json.path("init_lora_weights").asText("true");
    if (!PLAIN_STARTS.contains(start)) {
      throw unmergeable(
          "has init_lora_weights \"" + start + "\", which trains against an altered base");
    }
    for (Map.Entry<String, JsonNode> setting : json.properties()) {
      String key = setting.getKey();
      if (VARIANT.matcher(key).matches() && !MERGEABLE_VARIANTS.contains(key) && isSet(key)) {
        throw unmergeable("sets " + key);
      }
    }
  }

  /** Whether Python takes the value as true. */
  boolean isSet(String key) {
    JsonNode value = json.path(key);
    return value.isTextual() ? !value.asText().isEmpty() : value.asBoolean() || !value.isEmpty();
  }

  Optional<String> text(String key) {
    return Optional.ofNullable(json.path(key).textValue()).filter(text -> !text.isBlank());
  }

  /** The rank of a module, which is named as the adapter's file names it. */
  int rank(String module) {
    JsonNode rank = forModule("rank_pattern", module).orElse(json.path("r"));
    if (!rank.isMissingNode() && !(rank.canConvertToExactIntegral() && rank.asInt() > 0)) {
      throw invalid("has the rank " + rank + ", not a whole number above zero");
    }
    return rank.asInt(8);
  }

  /** What the product of a module's factors is multiplied by. */
  float scale(String module) {
    JsonNode alpha = forModule("alpha_pattern", module).orElse(json.path("lora_alpha"));
    if (!alpha.isMissingNode() && !(alpha.isNumber() && Float.isFinite(alpha.floatValue()))) {
      throw invalid("has the alpha " + alpha + ", not a number");
    }
    int rank = rank(module);
    return (float) (alpha.asDouble(8) / (isSet("use_rslora") ? Math.sqrt(rank) : rank));
  }

  private Optional<JsonNode> forModule(String patterns, String module) {
    return json.path(patterns).properties().stream()
        .filter(pattern -> matches("(.*\\.)?(" + pattern.getKey() + ")", module))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private boolean matches(String pattern, String module) {
    try {
      return module.matches(pattern);
    } catch (PatternSyntaxException e) {
      throw invalid("has the pattern " + pattern + ", which is not a regular expression");
    }
  }

  /** Whether the module was trained as a copy of its own. */
  boolean saves(String module) {
    return json.path("modules_to_save").valueStream().anyMatch(it -> module.endsWith(it.asText()));
  }

  /** Whether peft is sure to have put factors on this linear layer. */
  boolean targets(String module, int layer) {
    JsonNode layers = json.path("layers_to_transform");
    boolean inLayers =
        layers.isNumber()
            ? layers.asInt() == layer
            : layers.isEmpty() || layers.valueStream().anyMatch(it -> it.asInt() == layer);
    boolean inSaved =
        json.path("modules_to_save").valueStream().anyMatch(it -> module.contains(it.asText()));
    return inLayers
        && !inSaved
        && names("target_modules", module)
        && !names("exclude_modules", module);
  }

  private boolean names(String key, String module) {
    JsonNode names = json.path(key);
    return names.isTextual()
        ? matches(names.asText(), module)
        : names.valueStream().anyMatch(name -> ("." + module).endsWith("." + name.asText()));
  }

  /** The rows of a module that were trained by themselves. */
  List<Integer> tokens(String module) {
    JsonNode tokens =
        json.path(isSet("token_indices") ? "token_indices" : "trainable_token_indices");
    if (tokens.isObject()) {
      // A tied head that has no entry follows the embedding.
      JsonNode first = tokens.valueStream().findFirst().orElse(tokens);
      tokens =
          tokens.properties().stream()
              .filter(it -> module.endsWith(it.getKey()))
              .map(Map.Entry::getValue)
              .findFirst()
              .orElse(first);
    }
    return tokens.valueStream().map(token -> token.asInt(-1)).toList();
  }

  /** Before 0.19.1, peft took the rows of fused experts for their columns. */
  boolean swapsExpertFactors() {
    return text("peft_version").orElse("0.0").matches("0\\.(\\d|1[0-8]|19\\.0)(\\D.*)?");
  }

  InvalidModelException unmergeable(String reason) {
    return invalid(
        reason
            + ", so it can't be merged here. Merge it with peft's merge_and_unload, and give that model");
  }

  InvalidModelException invalid(String fault) {
    return new InvalidModelException(
        ModelFiles.ADAPTER_CONFIG + " in " + repository + " " + fault + ".");
  }
}
