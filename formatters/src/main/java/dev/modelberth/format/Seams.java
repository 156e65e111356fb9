package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * Where a text can be split so that its words are tokenized one by one, to the same ids.
 *
 * <p>A seam lies between a word's last character and a space. It holds if no token of the
 * vocabulary reaches across it and no normalizer looks across it, which is checked for each model.
 */
final class Seams {
  static final Seams NONE = new Seams(new boolean[256]);

  private static final Set<String> LOCAL_NORMALIZERS =
      Set.of(
          "NFC",
          "NFD",
          "NFKC",
          "NFKD",
          "Lowercase",
          "BertNormalizer",
          "StripAccents",
          "Strip",
          "Precompiled",
          "Prepend",
          "Nmt");
  private static final Set<String> SPACE_RUNS = Set.of(" ", " {2,}", "\\s+");

  /** By the last UTF-8 byte of the character before the space. */
  private final boolean[] holdsAfter;

  private Seams(boolean[] holdsAfter) {
    this.holdsAfter = holdsAfter;
  }

  static Seams of(JsonNode definition, ControlTokens controls) {
    if (!isLocal(definition.path("normalizer"))) {
      return NONE;
    }
    Seams seams = new Seams(new boolean[256]);
    Arrays.fill(seams.holdsAfter, '!', 256, true);
    boolean bytes = definition.path("pre_tokenizer").findValuesAsText("type").contains("ByteLevel");
    JsonNode vocabulary = definition.path("model").path("vocab");
    if (vocabulary.isObject()) {
      vocabulary.fieldNames().forEachRemaining(token -> seams.spare(token, bytes));
    } else {
      vocabulary.forEach(scoredPiece -> seams.spare(scoredPiece.path(0).asText(), bytes));
    }
    for (JsonNode added : definition.path("added_tokens")) {
      String token = TokenizerFiles.content(added);
      if (controls.named(token) == null) {
        // An added token can also change how the space after it is read.
        seams.spare(token + " ", false);
      }
    }
    return seams;
  }

  /** Whether there is a seam between this character and a space that follows it. */
  boolean after(char c) {
    return holdsAfter[lastByte(c)] && (c < 0x7F || Character.isLetterOrDigit(c));
  }

  /** Gives up every seam that would run through the token. */
  private void spare(String token, boolean bytes) {
    for (int i = 1; i < token.length(); i++) {
      char c = token.charAt(i);
      char before = token.charAt(i - 1);
      if (bytes && c == 'Ġ') {
        holdsAfter[byteSpelledAs(before)] = false;
      } else if (!bytes && (c == ' ' || c == '▁') && before != '▁') {
        holdsAfter[lastByte(before)] = false;
        holdsAfter[lastByte(Character.toUpperCase(before))] = false;
      }
    }
  }

  private static int lastByte(char c) {
    return c < 0x80 ? c : 0x80 | (c & 0x3F);
  }

  /** Byte-level vocabularies spell the 68 unprintable bytes as U+0100 and up, in order. */
  private static int byteSpelledAs(char c) {
    if (c <= 0x120) {
      return c & 0xFF;
    }
    return c <= 0x142 ? c - 0x121 + 0x7F : 0xAD;
  }

  private static boolean isLocal(JsonNode normalizer) {
    String type = normalizer.path("type").asText();
    if (type.equals("Sequence")) {
      return children(normalizer.path("normalizers")).allMatch(Seams::isLocal);
    }
    if (type.equals("Replace")) {
      return children(normalizer.path("pattern")).allMatch(p -> SPACE_RUNS.contains(p.asText()));
    }
    return type.isEmpty() || LOCAL_NORMALIZERS.contains(type);
  }

  private static Stream<JsonNode> children(JsonNode node) {
    return StreamSupport.stream(node.spliterator(), false);
  }
}
