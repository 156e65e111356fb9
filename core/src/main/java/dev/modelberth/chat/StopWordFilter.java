package dev.modelberth.chat;

import java.util.Optional;
import java.util.function.Consumer;

/**
 * Passes on a stream's text as soon as it is sure to be part of the reply. However the text is
 * split, the pieces add up to {@link StopWords#cut} of the whole.
 */
final class StopWordFilter {
  private final StopWords stopWords;
  private final Consumer<String> pieces;
  private String received = "";

  /** No stop word starts before this index of the received text. */
  private int clear;

  private int sent;

  StopWordFilter(StopWords stopWords, Consumer<String> pieces) {
    this.stopWords = stopWords;
    this.pieces = pieces;
  }

  void accept(String chunk) {
    received += chunk;
    clear = stopWords.firstPossibleStart(received, clear);
    boolean halfCharacter = clear > 0 && Character.isHighSurrogate(received.charAt(clear - 1));
    // Trailing white space waits too: it is dropped if the reply ends there.
    send(received.substring(0, halfCharacter ? clear - 1 : clear).strip());
  }

  /** The stop word that has ended the text, if no later chunk can change that. */
  Optional<String> stopWord() {
    return stopWords.wordAt(received, clear);
  }

  /** What has been received past the {@link #stopWord}. */
  String rest() {
    return received.substring(clear + stopWord().orElseThrow().length());
  }

  /** Sends what was held back for a stop word that never came, and returns the whole reply. */
  String finish() {
    String reply = stopWords.cut(received);
    send(reply);
    return reply;
  }

  private void send(String replySoFar) {
    if (replySoFar.length() > sent) {
      pieces.accept(replySoFar.substring(sent));
      sent = replySoFar.length();
    }
  }
}
