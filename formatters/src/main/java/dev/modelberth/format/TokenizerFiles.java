package dev.modelberth.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.base.BpeDefinition;
import dev.modelberth.internal.base.TextFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.StreamSupport;

/** A model's tokenizer files, merged into one definition in the form of {@code tokenizer.json}. */
final class TokenizerFiles {
  private static final int MAX_BYTES = 128 << 20;
  private static final ObjectMapper JSON =
      JsonMapper.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  private final Map<String, byte[]> files;
  private final String source;
  private final ObjectNode config;
  private final ObjectNode definition;

  TokenizerFiles(Map<String, byte[]> files, String source) {
    this.files = files;
    this.source = source;
    config = object("tokenizer_config.json");
    // As in transformers, the older file decides unless the newer one lists the tokens itself.
    boolean complete = config.has("added_tokens_decoder");
    object("special_tokens_map.json").properties().stream()
        .filter(field -> !complete || !config.has(field.getKey()))
        .forEach(field -> config.set(field.getKey(), field.getValue()));
    if (files.containsKey("tokenizer.json")) {
      definition = object("tokenizer.json");
    } else if (files.containsKey("vocab.txt")) {
      definition = WordPieceDefinition.of(text("vocab.txt"), config);
    } else if (files.containsKey(BpeDefinition.VOCABULARY)
        && files.containsKey(BpeDefinition.MERGES)) {
      definition =
          BpeDefinition.of(
              object(BpeDefinition.VOCABULARY), text(BpeDefinition.MERGES), config, this::invalid);
    } else {
      throw new InvalidTokenizerException(
          source
              + " has no tokenizer.json or vocab.txt, nor vocab.json with merges.txt. If it has"
              + " tokenizer.model, transformers writes tokenizer.json from that with save_pretrained.");
    }
    if (!definition.path("model").path("vocab").isContainerNode()) {
      throw invalid("tokenizer.json holds no vocabulary");
    }
    // Fine-tunes often keep the settings of their training run.
    definition.putNull("truncation").putNull("padding");
    definition.withObjectProperty("model").remove("dropout");
    mergeAddedTokens();
  }

  static TokenizerFiles read(Path path) {
    boolean namesTheFile = Files.isRegularFile(path) && path.endsWith("tokenizer.json");
    if (!namesTheFile && !Files.isDirectory(path)) {
      throw new InvalidTokenizerException(
          path + " is not a folder. Name the model's folder, which holds tokenizer.json.");
    }
    Map<String, byte[]> files = new HashMap<>();
    for (String name : Tokenizer.FILE_NAMES) {
      Path file = namesTheFile ? path.resolveSibling(name) : path.resolve(name);
      if (Files.exists(file)) {
        files.put(name, TextFiles.readBytes(file, MAX_BYTES));
      }
    }
    return new TokenizerFiles(files, path.toString());
  }

  ObjectNode definition() {
    return definition;
  }

  /** The settings of {@code tokenizer_config.json}. */
  JsonNode config() {
    return config;
  }

  /** The text of a token in the settings, which is a string or an object. Empty if absent. */
  static String content(JsonNode token) {
    return (token.isObject() ? token.path("content") : token).asText("");
  }

  InvalidTokenizerException invalid(String fault) {
    return new InvalidTokenizerException(source + ": " + fault + ".");
  }

  /** Adds the tokens that only the other files declare, as transformers does on loading. */
  private void mergeAddedTokens() {
    Map<Integer, ObjectNode> byId = new TreeMap<>();
    for (JsonNode token : definition.path("added_tokens")) {
      if (!(token instanceof ObjectNode object) || !token.path("id").isInt()) {
        throw invalid("an added token in tokenizer.json has no id");
      }
      byId.put(token.path("id").intValue(), object);
    }
    for (Map.Entry<String, JsonNode> token : config.path("added_tokens_decoder").properties()) {
      if (token.getKey().matches("\\d{1,9}")) {
        byId.computeIfAbsent(Integer.valueOf(token.getKey()), id -> added(id, token.getValue()));
      }
    }
    for (Map.Entry<String, JsonNode> token : object("added_tokens.json").properties()) {
      byId.computeIfAbsent(
          token.getValue().asInt(), id -> added(id, config.textNode(token.getKey())));
    }
    Map<String, ObjectNode> byContent = new HashMap<>();
    byId.values().forEach(token -> byContent.put(content(token), token));
    for (JsonNode special : specialTokens()) {
      JsonNode id = definition.path("model").path("vocab").path(content(special));
      ObjectNode token = byContent.get(content(special));
      if (token != null) {
        token.put("special", true);
      } else if (id.isInt()) {
        byId.put(id.intValue(), added(id.intValue(), special).put("special", true));
      }
    }
    ArrayNode merged = definition.putArray("added_tokens");
    byId.values().forEach(merged::add);
  }

  private List<JsonNode> specialTokens() {
    List<JsonNode> tokens = new ArrayList<>();
    for (String role : List.of("bos", "eos", "unk", "sep", "pad", "cls", "mask")) {
      tokens.add(config.path(role + "_token"));
    }
    config.path("additional_special_tokens").forEach(tokens::add);
    config.path("extra_special_tokens").forEach(tokens::add);
    tokens.removeIf(token -> content(token).isEmpty());
    return tokens;
  }

  private static ObjectNode added(int id, JsonNode token) {
    ObjectNode added = JSON.createObjectNode().put("id", id).put("content", content(token));
    for (String flag : List.of("single_word", "lstrip", "rstrip", "special")) {
      added.put(flag, token.path(flag).asBoolean());
    }
    return added.put("normalized", token.path("normalized").asBoolean(true));
  }

  /** The text of a file. Empty if it is absent. */
  String text(String name) {
    byte[] bytes = files.getOrDefault(name, new byte[0]);
    TextFiles.requireSize(name, bytes.length, MAX_BYTES);
    String text = TextFiles.decode(bytes, name);
    if (text.startsWith("version https://git-lfs")) {
      throw invalid(name + " is a Git LFS pointer. Fetch the file with git lfs pull");
    }
    return text;
  }

  /** The text of the added token with this id. */
  Optional<String> addedToken(int id) {
    return StreamSupport.stream(definition.path("added_tokens").spliterator(), false)
        .filter(token -> token.path("id").asInt() == id)
        .map(TokenizerFiles::content)
        .findFirst();
  }

  /** The object in a file. Empty if the file is absent. */
  ObjectNode object(String name) {
    if (!files.containsKey(name)) {
      return JSON.createObjectNode();
    }
    try {
      if (JSON.readTree(text(name)) instanceof ObjectNode object) {
        return object;
      }
      throw invalid(name + " holds no JSON object");
    } catch (JsonProcessingException e) {
      throw new InvalidTokenizerException(
          source + ": " + name + " is not valid JSON: " + e.getOriginalMessage(), e);
    }
  }
}
