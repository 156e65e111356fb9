package dev.modelberth.score;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** The JSON that this package writes and reads back. */
final class StoredJson {
  static final ObjectMapper MAPPER = new ObjectMapper();
  private static final int VERSION = 1;

  private StoredJson() {}

  static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  static ObjectNode versioned() {
    return object().put("version", VERSION);
  }

  static JsonNode parse(String what, String json) {
    try {
      return MAPPER.readTree(json);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(what + " is not JSON: " + e.getOriginalMessage(), e);
    }
  }

  static JsonNode parseVersioned(String what, String json) {
    JsonNode node = parse(what, json);
    int version = node.path("version").asInt();
    if (version < 1) {
      throw new IllegalArgumentException(what + " has no version, so Modelberth did not write it.");
    }
    if (version > VERSION) {
      throw new IllegalArgumentException(
          "%s has version %d, and this Modelberth reads up to version %d. Upgrade it."
              .formatted(what, version, VERSION));
    }
    return node;
  }
}
