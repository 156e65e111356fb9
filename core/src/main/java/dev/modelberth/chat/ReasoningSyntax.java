package dev.modelberth.chat;

import dev.modelberth.format.Prompt;
import dev.modelberth.format.Tokenizer;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The markers that a family of models puts around its reasoning. */
record ReasoningSyntax(String open, String close) {
  static final List<ReasoningSyntax> ALL =
      List.of(
          new ReasoningSyntax("<think>", "</think>"),
          new ReasoningSyntax("<thinking>", "</thinking>"),
          new ReasoningSyntax("<seed:think>", "</seed:think>"),
          new ReasoningSyntax("<|channel>thought", "<channel|>"),
          new ReasoningSyntax("[THINK]", "[/THINK]"),
          new ReasoningSyntax("<|channel|>analysis<|message|>", "<|end|>"));

  /**
   * What may come before a reply's text, and is no part of it: gpt-oss's header, or a stray close.
   */
  static final List<String> PREAMBLES =
      Stream.concat(
              Stream.of("<|start|>assistant", "<|channel|>final<|message|>"),
              ALL.stream().map(ReasoningSyntax::close))
          .toList();

  /** The shape of a control token. */
  static final Pattern TOKEN = Pattern.compile("<[^<>\\s]{1,60}>|\\[[^\\[\\]\\s]{1,60}]");

  /** The reasoning that a prompt leaves open, as DeepSeek-R1's cue does. */
  static Optional<ReasoningSyntax> openedBy(Prompt prompt) {
    String ending = prompt.ending().stripTrailing();
    return ALL.stream().filter(syntax -> ending.endsWith(syntax.open)).findFirst();
  }

  /** Those of a model's control tokens that mark reasoning, which a server would drop unasked. */
  static List<String> tokensOf(Tokenizer tokenizer) {
    Predicate<String> known = token -> tokenizer.controlTokenId(token).isPresent();
    if (ALL.stream().flatMap(syntax -> tokensIn(syntax.open)).noneMatch(known)) {
      return List.of();
    }
    return Stream.concat(ALL.stream().map(ReasoningSyntax::open), PREAMBLES.stream())
        .flatMap(ReasoningSyntax::tokensIn)
        .filter(known)
        .distinct()
        .toList();
  }

  private static Stream<String> tokensIn(String marker) {
    return TOKEN.matcher(marker).results().map(MatchResult::group);
  }
}
