package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** What a model's files say about how its prompts begin, and about what ends a turn. */
final class ChatSettings {
  /** The special tokens that transformers' classes have where the files name none. */
  private static final Map<String, Map<String, String>> CLASS_DEFAULTS =
      Map.of(
          "LlamaTokenizer", Map.of("bos_token", "<s>", "eos_token", "</s>", "unk_token", "<unk>"),
          "GemmaTokenizer",
              Map.of("bos_token", "<bos>", "eos_token", "<eos>", "unk_token", "<unk>"),
          "Qwen2Tokenizer", Map.of("eos_token", "<|endoftext|>"));

  private final TokenizerFiles files;
  private final JsonNode model;
  private final Map<String, String> specialTokens = new HashMap<>();
  private final Optional<ChatTemplate> template;

  ChatSettings(TokenizerFiles files) {
    this.files = files;
    this.model = files.object("config.json");
    String type = files.config().path("tokenizer_class").asText().replaceFirst("Fast$", "");
    specialTokens.putAll(CLASS_DEFAULTS.getOrDefault(type, Map.of()));
    for (JsonNode place : List.of(files.config().path("extra_special_tokens"), files.config())) {
      place.properties().stream()
          .filter(field -> field.getKey().endsWith("_token") && !field.getValue().isBoolean())
          .forEach(
              field -> specialTokens.put(field.getKey(), TokenizerFiles.content(field.getValue())));
    }
    specialTokens.values().removeIf(String::isEmpty);
    this.template = source().map(source -> ChatTemplate.of(source, specialTokens));
  }

  /** In transformers' order. It reads the last for multimodal models alone. */
  private Optional<String> source() {
    return Stream.<Supplier<String>>of(
            () -> files.text("chat_template.jinja"),
            () -> defaultOf(files.config().path("chat_template")),
            () -> defaultOf(files.object("chat_template.json").path("chat_template")))
        .map(Supplier::get)
        .filter(source -> !source.isBlank())
        .findFirst();
  }

  private static String defaultOf(JsonNode templates) {
    for (JsonNode named : templates) {
      if (named.path("name").asText().equals("default")) {
        return named.path("template").asText();
      }
    }
    return (templates.isObject() ? templates.path("default") : templates).asText("");
  }

  Optional<ChatTemplate> template() {
    return template;
  }

  /** Whether any of the model's templates, the one for tools too, holds this text. */
  boolean mentions(String token) {
    return template.filter(own -> own.source().contains(token)).isPresent()
        || files.config().path("chat_template").toString().contains(token);
  }

  /** The BOS of a model whose post-processor adds none. A chat template has the last word. */
  Optional<String> beginning() {
    Stream<String> candidates =
        Stream.concat(
            Stream.ofNullable(specialTokens.get("bos_token")), tokensOf(setting("bos_token_id")));
    if (writesReplies() && template.flatMap(ChatTemplate::sample).isPresent()) {
      return candidates.filter(template.orElseThrow()::opensWith).findFirst();
    }
    return Optional.ofNullable(specialTokens.get("bos_token"))
        .filter(bos -> files.config().path("add_bos_token").asBoolean());
  }

  /** The tokens that the settings name as ends. */
  List<String> declaredEnds() {
    return writesReplies()
        ? Stream.concat(
                Stream.ofNullable(specialTokens.get("eos_token")),
                tokensOf(setting("eos_token_id")))
            .toList()
        : List.of();
  }

  /** Those, and the control token that closes a reply in the template. */
  List<String> endsOfTurn(ControlTokens controls) {
    char[] after =
        template
            .filter(own -> writesReplies())
            .map(ChatTemplate::afterReply)
            .orElse("")
            .toCharArray();
    ControlTokens.Token closing = after.length == 0 ? null : controls.at(after, 0, after.length);
    return Stream.concat(
            Stream.ofNullable(closing).map(ControlTokens.Token::text), declaredEnds().stream())
        .distinct()
        .toList();
  }

  /** False for classifiers and encoders, whose closing tokens are part of their input. */
  private boolean writesReplies() {
    return !model.path("architectures").toString().contains("Classification")
        && !specialTokens.containsKey("cls_token")
        && !model.path("is_encoder_decoder").asBoolean()
        && !files.config().has("extra_ids");
  }

  private JsonNode setting(String name) {
    return Stream.of(files.object("generation_config.json"), model, model.path("text_config"))
        .filter(place -> place.hasNonNull(name))
        .map(place -> place.path(name))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }

  private Stream<String> tokensOf(JsonNode ids) {
    return (ids.isArray() ? StreamSupport.stream(ids.spliterator(), false) : Stream.of(ids))
        .filter(JsonNode::isInt)
        .flatMap(id -> files.addedToken(id.intValue()).stream());
  }
}
