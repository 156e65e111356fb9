package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;

/** One rule of a BPE model: these two tokens, side by side, become one. */
record BpeMerge(String left, String right) {
  /** Reads a pair, or as older files have it, one string with a space in it. */
  static BpeMerge of(JsonNode merge) {
    String text = merge.asText();
    int space = text.indexOf(' ');
    return space < 0
        ? new BpeMerge(merge.path(0).asText(), merge.path(1).asText())
        : new BpeMerge(text.substring(0, space), text.substring(space + 1));
  }
}
