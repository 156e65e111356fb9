package dev.modelberth.quantize.internal.gguf;

import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.source.ModelSnapshot;
import dev.modelberth.source.internal.files.JsonFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A tokenizer.json. Its two long lists are streamed, since a tree of them takes 100 MB. */
final class TokenizerJson {
  static final String NAME = "tokenizer.json";

  record Token(int id, String text) {}

  private final ObjectNode settings = JsonNodeFactory.instance.objectNode();
  private final List<Token> tokens = new ArrayList<>();
  private final List<String> merges = new ArrayList<>();

  private TokenizerJson() {}

  /** The repository's file, or an empty one if it has none. */
  static TokenizerJson read(ModelSnapshot snapshot) {
    TokenizerJson file = new TokenizerJson();
    try (JsonParser json = JsonFiles.tokenizer(snapshot).orElse(null)) {
      if (json == null) {
        return file;
      }
      if (json.nextToken() != JsonToken.START_OBJECT) {
        throw new JsonParseException(json, "Expected an object");
      }
      for (String key; (key = json.nextFieldName()) != null; ) {
        if (json.nextToken() == JsonToken.START_OBJECT && key.equals("model")) {
          file.readModel(json);
        } else {
          file.settings.set(key, json.readValueAsTree());
        }
      }
      return file;
    } catch (IOException e) {
      throw JsonFiles.malformed(snapshot, NAME, e);
    }
  }

  private void readModel(JsonParser json) throws IOException {
    ObjectNode model = settings.putObject("model");
    for (String key; (key = json.nextFieldName()) != null; ) {
      JsonToken start = json.nextToken();
      if (key.equals("vocab") && start == JsonToken.START_OBJECT) {
        for (String text; (text = json.nextFieldName()) != null; ) {
          json.nextToken();
          tokens.add(new Token(json.getIntValue(), text));
        }
      } else if (key.equals("merges") && start == JsonToken.START_ARRAY) {
        while (json.nextToken() != JsonToken.END_ARRAY) {
          merges.add(readMerge(json));
        }
      } else if (start.isStructStart()) {
        json.skipChildren();
      } else {
        model.set(key, json.readValueAsTree());
      }
    }
  }

  /** tokenizers wrote "a b" until version 0.20, and has written ["a", "b"] since. */
  private static String readMerge(JsonParser json) throws IOException {
    if (json.currentToken() == JsonToken.VALUE_STRING) {
      return json.getText();
    }
    String left = json.nextTextValue();
    String right = json.nextTextValue();
    if (left == null || right == null || json.nextToken() != JsonToken.END_ARRAY) {
      throw new JsonParseException(json, "Expected a merge of two tokens");
    }
    return left + ' ' + right;
  }

  /** The vocabulary, without added tokens. Empty for a Unigram model. */
  List<Token> tokens() {
    return tokens;
  }

  /** Each merge as its two halves with a space between, best first. */
  List<String> merges() {
    return merges;
  }

  /** Anything but the two lists, such as "normalizer" or "model". */
  JsonNode setting(String key) {
    return settings.path(key);
  }

  /** The steps of one type in a part such as "pre_tokenizer", however deep in sequences. */
  List<JsonNode> steps(String part, String type) {
    return steps(part).stream().filter(step -> step.path("type").asText().equals(type)).toList();
  }

  List<JsonNode> steps(String part) {
    List<JsonNode> steps = new ArrayList<>();
    collect(setting(part), steps);
    return steps;
  }

  private static void collect(JsonNode node, List<JsonNode> steps) {
    if (node.isArray() || node.path("type").asText().equals("Sequence")) {
      node.forEach(child -> collect(child, steps));
    } else if (node.isObject()) {
      steps.add(node);
    }
  }

  /** The tokens and slots that are put around a single text, if the file says. */
  Optional<JsonNode> template() {
    return steps("post_processor", "TemplateProcessing").stream()
        .findFirst()
        .map(step -> step.path("single"));
  }
}
