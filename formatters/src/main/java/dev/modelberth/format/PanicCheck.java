package dev.modelberth.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.List;

/**
 * Refuses the definitions on which the native tokenizer is known to panic. It reports other faults
 * as exceptions, but a panic ends the whole process.
 */
final class PanicCheck {
  private static final int SMALLEST_TRIE_BYTES = 1024;

  private PanicCheck() {}

  static void refuse(TokenizerFiles files) {
    for (String steps : List.of("normalizer", "pre_tokenizer", "decoder")) {
      checkSteps(files.definition().path(steps), files);
    }
    JsonNode model = files.definition().path("model");
    String prefix = model.path("continuing_subword_prefix").asText("");
    if (!prefix.isEmpty()) {
      for (JsonNode merge : model.path("merges")) {
        if (!BpeMerge.of(merge).right().startsWith(prefix)) {
          throw files.invalid(
              "the merge " + merge + " lacks the continuing_subword_prefix " + prefix);
        }
      }
    }
  }

  private static void checkSteps(JsonNode step, TokenizerFiles files) {
    String type = step.path("type").asText();
    boolean sound =
        switch (type) {
          case "Precompiled" -> isCharacterMap(step.path("precompiled_charsmap").asText(""));
          case "FixedLength" -> step.path("length").asInt(1) > 0;
          case "Replace" -> !step.path("pattern").findValuesAsText("String").contains("");
          default -> true;
        };
    if (!sound) {
      throw files.invalid("the " + type + " step in tokenizer.json is empty or damaged");
    }
    for (JsonNode inner : step) {
      checkSteps(inner, files);
    }
  }

  /** SentencePiece's form: the size of a trie, the trie, and the replacements in UTF-8. */
  private static boolean isCharacterMap(String base64) {
    try {
      ByteBuffer map =
          ByteBuffer.wrap(Base64.getDecoder().decode(base64)).order(ByteOrder.LITTLE_ENDIAN);
      int trieBytes = map.remaining() < Integer.BYTES ? 0 : map.getInt();
      if (trieBytes < SMALLEST_TRIE_BYTES || trieBytes >= map.remaining()) {
        return false;
      }
      String replacements =
          UTF_8.newDecoder().decode(map.position(Integer.BYTES + trieBytes)).toString();
      return replacements.endsWith("\0");
    } catch (IllegalArgumentException | CharacterCodingException e) {
      return false;
    }
  }
}
