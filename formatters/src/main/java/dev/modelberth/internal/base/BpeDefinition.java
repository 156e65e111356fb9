package dev.modelberth.internal.base;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Writes the {@code tokenizer.json} of a model that has {@code vocab.json} and {@code merges.txt}.
 */
public final class BpeDefinition {
  public static final String VOCABULARY = "vocab.json";
  public static final String MERGES = "merges.txt";

  private static final String QWEN_PATTERN =
      "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}"
          + "| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+";

  private BpeDefinition() {}

  /**
   * Neither file says how text is split, so the class in {@code config} must.
   *
   * @param config tokenizer_config.json
   * @param invalid makes the exception for a fault, which is a sentence without its full stop
   */
  public static ObjectNode of(
      ObjectNode vocabulary,
      String merges,
      JsonNode config,
      Function<String, RuntimeException> invalid) {
    String type = config.path("tokenizer_class").asText("none");
    boolean qwen = type.matches("Qwen2Tokenizer(Fast)?");
    if (!qwen && !type.matches("GPT2Tokenizer(Fast)?")) {
      throw invalid.apply(
          ("vocab.json and merges.txt don't say how text is split, and the tokenizer_class in tokenizer_config.json is %s,"
                  + " not GPT2Tokenizer or Qwen2Tokenizer. Save tokenizer.json with transformers' save_pretrained")
              .formatted(type));
    }
    ObjectNode definition = vocabulary.objectNode().put("version", "1.0");
    ObjectNode byteLevel =
        vocabulary
            .objectNode()
            .put("type", "ByteLevel")
            .put("add_prefix_space", config.path("add_prefix_space").asBoolean())
            .put("trim_offsets", false)
            .put("use_regex", !qwen);
    ArrayNode steps =
        definition.putObject("pre_tokenizer").put("type", "Sequence").putArray("pretokenizers");
    if (qwen) {
      definition.putObject("normalizer").put("type", "NFC");
      steps
          .addObject()
          .put("type", "Split")
          .put("behavior", "Isolated")
          .put("invert", false)
          .putObject("pattern")
          .put("Regex", QWEN_PATTERN);
    }
    steps.add(byteLevel);
    definition.set("decoder", byteLevel);
    ObjectNode model = definition.putObject("model").put("type", "BPE");
    model.set("vocab", vocabulary);
    addMerges(model.putArray("merges"), merges, vocabulary, invalid);
    addSpecialTokens(definition.putArray("added_tokens"), vocabulary, config);
    if (config.path("add_bos_token").asBoolean()) {
      addBos(definition, config, invalid);
    }
    return definition;
  }

  private static void addMerges(
      ArrayNode into,
      String merges,
      ObjectNode vocabulary,
      Function<String, RuntimeException> invalid) {
    int number = 0;
    for (String line : merges.lines().toList()) {
      number++;
      String[] halves = line.strip().split("[ \\t]+", -1);
      if (line.isBlank() || line.startsWith("#version")) {
        continue;
      } else if (halves.length != 2
          || !vocabulary.has(halves[0])
          || !vocabulary.has(halves[1])
          || !vocabulary.has(halves[0] + halves[1])) {
        throw invalid.apply(
            "line "
                + number
                + " of merges.txt is not two tokens that vocab.json has, apart and joined");
      }
      into.add(halves[0] + " " + halves[1]);
    }
  }

  /** transformers never splits a token of the vocabulary that the config gives a role. */
  private static void addSpecialTokens(ArrayNode into, ObjectNode vocabulary, JsonNode config) {
    Stream<JsonNode> roles =
        Stream.of("bos", "eos", "unk", "pad").map(role -> config.path(role + "_token"));
    Stream.concat(roles, config.path("additional_special_tokens").valueStream())
        .map(BpeDefinition::content)
        .distinct()
        .filter(vocabulary::has)
        .forEach(
            text -> {
              ObjectNode token =
                  into.addObject()
                      .put("id", vocabulary.get(text).asInt())
                      .put("content", text)
                      .put("special", true);
              Stream.of("single_word", "lstrip", "rstrip", "normalized")
                  .forEach(flag -> token.put(flag, false));
            });
  }

  private static String content(JsonNode token) {
    return (token.isObject() ? token.path("content") : token).asText("<|endoftext|>");
  }

  private static void addBos(
      ObjectNode definition, JsonNode config, Function<String, RuntimeException> invalid) {
    String bos = content(config.path("bos_token"));
    JsonNode id = definition.at("/model/vocab").path(bos);
    if (!id.isInt()) {
      throw invalid.apply("add_bos_token is set, and vocab.json has no " + bos);
    }
    ObjectNode frame = definition.putObject("post_processor").put("type", "TemplateProcessing");
    ArrayNode single = frame.putArray("single");
    single.addObject().putObject("SpecialToken").put("id", bos).put("type_id", 0);
    single.addObject().putObject("Sequence").put("id", "A").put("type_id", 0);
    frame
        .putArray("pair")
        .addAll(single)
        .addObject()
        .putObject("Sequence")
        .put("id", "B")
        .put("type_id", 1);
    ObjectNode special = frame.putObject("special_tokens").putObject(bos).put("id", bos);
    special.putArray("ids").add(id);
    special.putArray("tokens").add(bos);
  }
}
