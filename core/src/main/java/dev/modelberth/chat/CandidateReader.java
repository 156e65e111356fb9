package dev.modelberth.chat;

import dev.modelberth.score.Candidate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes one candidate's pieces apart into reasoning and text, however they are split. */
final class CandidateReader {
  private final StopWordFilter text;
  private final Consumer<String> onReasoning;
  private final StringBuilder generated = new StringBuilder();
  private final StringBuilder reasoning = new StringBuilder();

  /** Present inside a block of reasoning, whose close is its only stop word. */
  private @Nullable StopWordFilter block;

  /** What has come since the start or the last block, while it may still open one. */
  private String undecided = "";

  private boolean inText;
  private String serverReason = "";
  private double logProbability;
  private int scoredTokens;

  CandidateReader(
      StopWords stopWords,
      Optional<ReasoningSyntax> open,
      Consumer<String> onText,
      Consumer<String> onReasoning) {
    this.text = new StopWordFilter(stopWords, onText);
    this.onReasoning = onReasoning;
    open.ifPresent(this::enter);
  }

  /** Reasoning, and whatever follows a stop word, is not scored. */
  void accept(String piece, String finishReason, double pieceLogProbability, int tokens) {
    generated.append(piece);
    boolean stopped = stopWord().isPresent();
    serverReason = finishReason.isEmpty() ? serverReason : finishReason;
    if (stopped) {
      return;
    }
    for (String rest = piece; !rest.isEmpty(); ) {
      rest = read(rest);
    }
    if (inText || (block == null && reasoning.isEmpty())) {
      logProbability += pieceLogProbability;
      scoredTokens += tokens;
    }
  }

  /** Returns what is left for the next part of the reply. */
  private String read(String piece) {
    if (inText) {
      text.accept(piece);
      return "";
    } else if (block == null) {
      return decide(undecided + piece);
    }
    block.accept(piece);
    if (block.stopWord().isEmpty()) {
      return "";
    }
    String rest = block.rest();
    block = null;
    return rest;
  }

  private String decide(String start) {
    undecided = "";
    String words = start.stripLeading();
    for (ReasoningSyntax syntax : ReasoningSyntax.ALL) {
      if (words.startsWith(syntax.open())) {
        enter(syntax);
        return words.substring(syntax.open().length());
      }
    }
    for (String preamble : ReasoningSyntax.PREAMBLES) {
      if (words.startsWith(preamble)) {
        return words.substring(preamble.length());
      }
    }
    if (Stream.concat(
            ReasoningSyntax.ALL.stream().map(ReasoningSyntax::open),
            ReasoningSyntax.PREAMBLES.stream())
        .anyMatch(marker -> marker.startsWith(words))) {
      undecided = start;
      return "";
    }
    inText = true;
    return start;
  }

  private void enter(ReasoningSyntax syntax) {
    logProbability = 0;
    scoredTokens = 0;
    int start = reasoning.length();
    block =
        new StopWordFilter(
            new StopWords(List.of(syntax.close())),
            piece -> {
              String joined = start > 0 && reasoning.length() == start ? "\n\n" + piece : piece;
              reasoning.append(joined);
              onReasoning.accept(joined);
            });
  }

  Optional<String> stopWord() {
    return text.stopWord();
  }

  /** Whether the server has ended it. */
  boolean isFinished() {
    return !serverReason.isEmpty();
  }

  /** Hands over what was held back, and returns the candidate. To be called once. */
  Candidate finish() {
    if (block != null) {
      block.finish();
    }
    text.accept(undecided);
    OptionalDouble mean =
        scoredTokens == 0
            ? OptionalDouble.empty()
            : OptionalDouble.of(logProbability / scoredTokens);
    return new Candidate(text.finish(), mean, isTruncated());
  }

  private boolean isTruncated() {
    return serverReason.equals("length") && stopWord().isEmpty();
  }

  FinishReason finishReason(Predicate<String> isControlToken) {
    if (isTruncated()) {
      return !inText && (block != null || !reasoning.isEmpty())
          ? FinishReason.LENGTH_WHILE_THINKING
          : FinishReason.LENGTH;
    }
    return stopWord().filter(isControlToken.negate()).isPresent()
        ? FinishReason.STOP_WORD
        : FinishReason.END_OF_TURN;
  }

  String reasoning() {
    return reasoning.toString();
  }

  /** All that was received. */
  String generated() {
    return generated.toString();
  }
}
