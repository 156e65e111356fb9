package dev.modelberth.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;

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
    int found = document.path("version").asInt();
    if (found < 1) {
      throw new IllegalArgumentException(name + " has no version, so Modelberth did not write it.");
    }
    if (found > version) {
      throw new IllegalArgumentException(
          "%s has version %d, and this Modelberth reads up to version %d. Upgrade Modelberth."
              .formatted(name, found, version));
    }
    return document;
  }
}
