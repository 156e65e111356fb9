package dev.modelberth.inference.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.base.Versions;
import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;

/** This module's JSON settings, and the rules of its stored formats. */
public final class Json {
  /** Python servers write a log-probability of minus infinity as {@code -Infinity}. */
  static final JsonFactory FACTORY =
      JsonFactory.builder()
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(64).build())
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
          .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
          .build();

  private Json() {}

  public static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  /** Reads one object from a user or a store. {@code what} names it in an error. */
  public static JsonNode readObject(String text, String what) {
    JsonNode node;
    try {
      node =
          Trees.MAPPER
              .reader()
              .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
              .with(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
              .readTree(text);
    } catch (JsonProcessingException e) {
      JsonLocation at = e.getLocation();
      String where =
          at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
      throw new IllegalArgumentException(
          "Can't read the " + what + where + ": " + reason(e) + ".", e);
    }
    if (!node.isObject()) {
      throw new IllegalArgumentException("The " + what + " must be a JSON object.");
    }
    return node;
  }

  /**
   * As {@link #readObject}, but refuses a {@code version} that is missing or past {@code known}.
   */
  public static JsonNode readVersioned(String text, String what, int known) {
    JsonNode node = readObject(text, what);
    Versions.require("This " + what, node.path("version").asInt(), known);
    return node;
  }

  /** A constant as JSON spells it. */
  public static String name(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  public static <E extends Enum<E>> E constant(Class<E> type, String name) {
    E[] constants = type.getEnumConstants();
    return Arrays.stream(constants)
        .filter(constant -> constant.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "'"
                        + name
                        + "' is none of "
                        + Arrays.stream(constants).map(Json::name).toList()
                        + "."));
  }

  /** Reads the value that the parser is at, or comes to next. */
  static JsonNode tree(JsonParser parser) throws IOException {
    JsonNode node = Trees.MAPPER.readTree(parser);
    return node == null ? JsonNodeFactory.instance.missingNode() : node;
  }

  /** Jackson's message without its advice to programmers. */
  static String reason(JsonProcessingException e) {
    return e.getOriginalMessage()
        .replaceFirst("(?s)(: was expecting| \\(start marker|, from `|: enable `).*", "");
  }

  /** Loaded on first use, since a mapper takes longer to start than many calls take. */
  private static final class Trees {
    static final ObjectMapper MAPPER = new ObjectMapper(FACTORY.copy());
  }
}
