package dev.modelberth.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.base.Versions;

/**
 * A stored JSON document that starts with its version.
 *
 * @param name what an error calls it, at the start of a sentence
 * @param version the one that this release writes, and the newest that it reads
 */
public record JsonFormat(String name, int version) {
  public ObjectNode start() {
    return Json.object().put("version", version);
  }

  public JsonNode parse(String text) {
    JsonNode document = Json.parse(name, text);
    Versions.require(name, document.path("version").asInt(), version);
    return document;
  }
}
