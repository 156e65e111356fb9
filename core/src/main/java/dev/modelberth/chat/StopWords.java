package dev.modelberth.chat;

import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Finds where a reply ends. A stop word of white space alone, such as a line end, counts only once
 * the reply has begun.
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
      int at = text.indexOf(word, earliest(word, text));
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
        if (text.regionMatches(at, word, 0, Math.min(word.length(), text.length() - at))
            && at >= earliest(word, text)) {
          return at;
        }
      }
    }
    return text.length();
  }

  /** The stop word that starts at this index, if one does. */
  Optional<String> wordAt(String text, int index) {
    return words.stream()
        .filter(word -> text.startsWith(word, index) && index >= earliest(word, text))
        .findFirst();
  }

  private static int earliest(String word, String text) {
    return word.isBlank() ? text.length() - text.stripLeading().length() : 0;
  }
}
