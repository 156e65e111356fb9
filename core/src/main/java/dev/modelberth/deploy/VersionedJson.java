package dev.modelberth.deploy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** The stored forms of this package, each of which starts with its version. */
final class VersionedJson {
  private static final int VERSION = 1;
  private static final ObjectMapper JSON = new ObjectMapper();

  private VersionedJson() {}

  static ObjectNode start() {
    return JSON.createObjectNode().put("version", VERSION);
  }

  static JsonNode parse(String json, String what) {
    JsonNode node;
    try {
      node = JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("The " + what + " is damaged: it is not JSON.", e);
    }
    int version = node.path("version").asInt();
    if (version < 1) {
      throw new IllegalArgumentException("The " + what + " is damaged: it has no version.");
    }
    if (version > VERSION) {
      throw new IllegalArgumentException(
          "The %s has version %d, and this Modelberth reads up to version %d. Upgrade Modelberth."
              .formatted(what, version, VERSION));
    }
    return node;
  }
}
