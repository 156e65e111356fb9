package dev.modelberth.format;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * Where a text can be split so that its words are tokenized one by one, to the same ids.
 *
 * <p>A seam lies between a word and the space after it, or between a lone line end and the letter
 * after it. It holds if no token of the vocabulary reaches across it and no normalizer looks across
 * it, which is checked for each model.
 */
final class WordBoundaries {
  static final WordBoundaries NONE = new WordBoundaries(new boolean[256], false);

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
  private final boolean[] wordEnds;

  private final boolean lineEnds;

  private WordBoundaries(boolean[] wordEnds, boolean lineEnds) {
    this.wordEnds = wordEnds;
    this.lineEnds = lineEnds;
  }

  static WordBoundaries of(JsonNode definition, ControlTokens controls) {
    if (!isLocal(definition.path("normalizer"))) {
      return NONE;
    }
    Survey survey = new Survey();
    boolean bytes = definition.path("pre_tokenizer").findValuesAsText("type").contains("ByteLevel");
    JsonNode vocabulary = definition.path("model").path("vocab");
    if (vocabulary.isObject()) {
      vocabulary.fieldNames().forEachRemaining(token -> survey.spare(token, bytes));
    } else {
      vocabulary.forEach(scoredPiece -> survey.spare(scoredPiece.path(0).asText(), bytes));
    }
    for (JsonNode added : definition.path("added_tokens")) {
      String token = TokenizerFiles.content(added);
      if (controls.named(token) == null) {
        // An added token can also change how the white space after it is read.
        survey.spare(token + " ", false);
        survey.lineEnds &= !added.path("lstrip").asBoolean() && !added.path("rstrip").asBoolean();
      }
    }
    return new WordBoundaries(survey.wordEnds, survey.lineEnds);
  }

  WordBoundaries withoutLineEnds() {
    return new WordBoundaries(wordEnds, false);
  }

  /** Whether there is a seam between this character and a space that follows it. */
  boolean beforeSpace(char last) {
    return wordEnds[lastByte(last)] && (last < 0x7F || Character.isLetterOrDigit(last));
  }

  /** Whether there is a seam after a line end that lies between these characters. */
  boolean afterLineEnd(char last, char next) {
    return lineEnds
        && Character.isLetter(next)
        && !Character.isISOControl(last)
        && !Character.isSpaceChar(last);
  }

  private static int lastByte(char c) {
    return c < 0x80 ? c : 0x80 | (c & 0x3F);
  }

  private static boolean isLocal(JsonNode normalizer) {
    String type = normalizer.path("type").asText();
    if (type.equals("Sequence")) {
      return children(normalizer.path("normalizers")).allMatch(WordBoundaries::isLocal);
    }
    if (type.equals("Replace")) {
      return children(normalizer.path("pattern")).allMatch(p -> SPACE_RUNS.contains(p.asText()));
    }
    return type.isEmpty() || LOCAL_NORMALIZERS.contains(type);
  }

  private static Stream<JsonNode> children(JsonNode node) {
    return StreamSupport.stream(node.spliterator(), false);
  }

  /** Starts with every seam, and gives up those that would run through a token. */
  private static final class Survey {
    final boolean[] wordEnds = new boolean[256];
    boolean lineEnds = true;

    Survey() {
      Arrays.fill(wordEnds, '!', 256, true);
    }

    void spare(String token, boolean bytes) {
      for (int i = 1; i < token.length(); i++) {
        char before = plain(token.charAt(i - 1), bytes);
        char c = plain(token.charAt(i), bytes);
        if (c == ' ') {
          wordEnds[lastByte(before)] = false;
          wordEnds[lastByte(Character.toUpperCase(before))] = false;
        }
        // The first byte of a character does not tell whether it is a letter.
        boolean letter = Character.isLetter(c) || (bytes && c > 0x7F);
        lineEnds &= !(before == '\n' && letter);
      }
    }

    /** Byte-level vocabularies spell the 68 unprintable bytes as U+0100 and up, in order. */
    private static char plain(char c, boolean bytes) {
      if (!bytes) {
        return c == '▁' ? ' ' : c;
      }
      return (char) (c <= 0x120 ? c & 0xFF : c <= 0x142 ? c - 0x121 + 0x7F : 0xAD);
    }
  }
}
