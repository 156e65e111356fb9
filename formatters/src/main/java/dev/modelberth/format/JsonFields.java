package dev.modelberth.format;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.base.PythonLiteral;
import dev.modelberth.internal.base.TextFiles;
import dev.modelberth.internal.base.Versions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One object of a user's file, written as JSON or as a Python literal. Keys match whatever their
 * case and separators, so {@code botName} is {@code bot_name}. Errors say where the object is.
 */
final class JsonFields {

  private static final Pattern SEPARATORS = Pattern.compile("[-_ ]");
  private static final Pattern OPENING_FENCE = Pattern.compile("(\\s*+)```\\w*");
  private static final ObjectMapper JSON =
      new ObjectMapper(
              JsonFactory.builder()
                  .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                  .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxNestingDepth(PythonLiteral.MAX_DEPTH)
                          .build())
                  .build())
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  private final String where;
  private final Map<String, Map.Entry<String, JsonNode>> fields = new LinkedHashMap<>();

  JsonFields(JsonNode object, String where) {
    this.where = where;
    if (!object.isObject()) {
      throw fault("expected an object, in braces, but found " + describe(object));
    }
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      if (fields.put(plain(field.getKey()), field) != null) {
        throw fault("the key " + PythonLiteral.quote(field.getKey()) + " comes twice");
      }
    }
  }

  /** Reads a whole document, and refuses one of a newer version. */
  static JsonFields parse(String text, String where, int newest) {
    JsonFields document = new JsonFields(tree(unfenced(TextFiles.withoutMark(text)), where), where);
    Versions.require(where + ": it", Math.max(1, document.get("version").asInt()), newest);
    return document;
  }

  /** An object to write, which holds the version. */
  static ObjectNode newDocument(int version) {
    return JsonNodeFactory.instance.objectNode().put("version", version);
  }

  /** The text without a Markdown code fence around it. Its lines keep their numbers. */
  private static String unfenced(String text) {
    Matcher opening = OPENING_FENCE.matcher(text);
    if (!opening.lookingAt() || !text.substring(opening.end()).stripTrailing().endsWith("```")) {
      return text;
    }
    return opening.group(1) + text.substring(opening.end(), text.lastIndexOf("```"));
  }

  private static JsonNode tree(String text, String where) {
    if (text.isBlank()) {
      throw new IllegalArgumentException(where + " is empty.");
    }
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException notJson) {
      try {
        // Python's grammar nearly contains JSON's, so its complaint serves for both.
        return PythonLiteral.parse(text);
      } catch (IllegalArgumentException e) {
        e.addSuppressed(notJson);
        throw new IllegalArgumentException(
            where + " is neither JSON nor a Python literal. " + e.getMessage(), e);
      }
    }
  }

  boolean has(String key) {
    return !get(key).isMissingNode() && !get(key).isNull();
  }

  JsonNode get(String key) {
    Map.Entry<String, JsonNode> field = fields.get(plain(key));
    return field == null ? MissingNode.getInstance() : field.getValue();
  }

  String text(String key) {
    if (!get(key).isTextual()) {
      throw wrongType(key, "a string");
    }
    return get(key).textValue();
  }

  String text(String key, String fallback) {
    return has(key) ? text(key) : fallback;
  }

  boolean flag(String key, boolean fallback) {
    if (!has(key)) {
      return fallback;
    }
    return switch (get(key).asText().toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw wrongType(key, "true or false");
    };
  }

  List<JsonNode> list(String key) {
    if (!get(key).isArray()) {
      throw wrongType(key, "a list");
    }
    List<JsonNode> items = new ArrayList<>();
    get(key).forEach(items::add);
    return items;
  }

  /** Refuses any other key, which is likely a misspelling. */
  void allowOnly(List<String> keys) {
    List<String> allowed = keys.stream().map(JsonFields::plain).toList();
    fields.forEach(
        (key, field) -> {
          if (!allowed.contains(key) && !key.equals("version")) {
            throw fault(
                "unknown key %s. The keys are %s"
                    .formatted(PythonLiteral.quote(field.getKey()), String.join(", ", keys)));
          }
        });
  }

  IllegalArgumentException fault(String what) {
    return new IllegalArgumentException(where + ": " + what + ".");
  }

  private IllegalArgumentException wrongType(String key, String type) {
    return get(key).isMissingNode()
        ? fault(key + " is missing")
        : fault(key + " must be " + type + ", not " + describe(get(key)));
  }

  private static String describe(JsonNode value) {
    return switch (value.getNodeType()) {
      case OBJECT -> "an object";
      case ARRAY -> "a list";
      case STRING -> "a string";
      default -> value.toString();
    };
  }

  private static String plain(String key) {
    return SEPARATORS.matcher(key).replaceAll("").toLowerCase(Locale.ROOT);
  }
}
