package dev.modelberth.chat;

import java.util.Collection;
import java.util.List;

/**
 * Turns generated text into a reply. Servers are sent the stop words too, but differ in whether
 * they leave them in the text and in the white space that they keep, so the last word is ours.
 */
final class StopWords {
  private final List<String> words;

  StopWords(Collection<String> words) {
    this.words = words.stream().filter(word -> !word.isEmpty()).distinct().toList();
  }

  List<String> words() {
    return words;
  }

  /** The text before the earliest stop word, without white space at either end. */
  String cut(String text) {
    int end = text.length();
    for (String word : words) {
      int at = text.indexOf(word);
      if (at >= 0 && at < end) {
        end = at;
      }
    }
    return text.substring(0, end).strip();
  }

  /**
   * The first index, at or after {@code from}, where a stop word starts or might start once more
   * text arrives. The text's length if there is none.
   */
  int firstPossibleStart(String text, int from) {
    for (int at = from; at < text.length(); at++) {
      for (String word : words) {
        if (text.regionMatches(at, word, 0, Math.min(word.length(), text.length() - at))) {
          return at;
        }
      }
    }
    return text.length();
  }
}
