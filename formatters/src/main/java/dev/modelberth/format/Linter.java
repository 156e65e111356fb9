package dev.modelberth.format;

import static dev.modelberth.internal.base.PythonLiteral.quote;
import static java.util.stream.Collectors.joining;

import dev.modelberth.format.LintWarning.Rule;
import dev.modelberth.format.Prompt.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Checks one formatter against one model's tokenizer and stop words. */
final class Linter {
  /** The shapes of known families' control tokens. Pygmalion's {@code <START>} is plain text. */
  private static final Pattern MARKER =
      Pattern.compile(
          "<[|｜][^<>\\s]{1,60}>|<[^<>\\s]{1,60}[|｜]>"
              + "|</?(s|bos|eos|sop|eop|think|(start|end)_of_\\w{1,20})>"
              + "|\\[/?(INST|SYSTEM_PROMPT|gMASK|CLS|SEP)]");

  private final PromptFormatter formatter;
  private final Tokenizer tokenizer;
  private final List<String> stopWords;
  private final List<LintWarning> warnings = new ArrayList<>();

  Linter(PromptFormatter formatter, Tokenizer tokenizer, List<String> stopWords) {
    this.formatter = formatter;
    this.tokenizer = tokenizer;
    this.stopWords = stopWords;
  }

  List<LintWarning> warnings() {
    if (formatter.usesModelTemplate()) {
      if (stopWords.isEmpty() && tokenizer.endOfTurnTokens().isEmpty()) {
        warn(
            Rule.NO_STOP_WORD,
            "The model names no token that ends its turn, so replies will run to their limit. Give a stop word.");
      }
      return List.copyOf(warnings);
    }
    checkMarkers();
    for (Kind kind : Kind.values()) {
      checkTemplate(formatter.template(kind));
    }
    // With no cue, the model scores the prompt and does not continue it.
    if (!formatter.responseTemplate().isEmpty()) {
      checkCue();
      checkStopWords();
      tokenizer.chatTemplate().flatMap(ChatTemplate::sample).ifPresent(this::compareWith);
    }
    return List.copyOf(warnings);
  }

  private void checkMarkers() {
    Map<String, Set<String>> templatesByMarker = new LinkedHashMap<>();
    for (Kind kind : Kind.values()) {
      formatter.template(kind).texts().stream()
          .flatMap(text -> MARKER.matcher(text).results())
          .map(MatchResult::group)
          .filter(marker -> !isToken(marker))
          .forEach(
              marker ->
                  templatesByMarker
                      .computeIfAbsent(marker, unused -> new LinkedHashSet<>())
                      .add(Template.key(kind)));
    }
    templatesByMarker.forEach(
        (marker, templates) ->
            warn(
                Rule.UNKNOWN_MARKER,
                "%s (in %s) is not a token of this model, which reads it as %s pieces of text. Use the markers that the model was trained on."
                    .formatted(
                        marker, String.join(", ", templates), tokenizer.encode(marker).length)));
  }

  private boolean isToken(String marker) {
    return tokenizer.controlTokenId(marker).isPresent()
        || Arrays.stream(tokenizer.encode(marker))
            .anyMatch(id -> tokenizer.decode(id).equals(marker));
  }

  private void checkTemplate(Template template) {
    String key = Template.key(template.kind());
    if (template.kind().isTurn() && !template.has(Template.Placeholder.MESSAGE)) {
      warn(
          Rule.MISSING_MESSAGE,
          key + " has no {message}, so the model never sees what was said in these turns.");
    }
    if (template.source().contains("\\n") && !template.source().contains("\n")) {
      warn(
          Rule.ESCAPED_NEWLINE,
          key + " holds a backslash and an n, not a line end. It was probably escaped twice.");
    }
    int[] bos = tokenizer.prefixIds();
    // Every GLM template opens with its two-token prefix, whether or not the tokenizer adds it.
    if (bos.length == 1
        && !Arrays.equals(bos, tokenizer.endOfSequenceId().stream().toArray())
        && template.texts().stream().flatMapToInt(this::ids).anyMatch(id -> id == bos[0])) {
      warn(
          Rule.DOUBLED_BOS,
          "%s writes %s, which the tokenizer adds by itself. The ids open with only one, but one further on stays, and a server that is sent the text doubles it. Remove it."
              .formatted(key, tokenizer.decode(bos)));
    }
  }

  private void checkCue() {
    String cue = formatter.responseTemplate();
    char last = cue.charAt(cue.length() - 1);
    if (last == '\t' || Character.isSpaceChar(last)) {
      warn(
          Rule.TRAILING_SPACE,
          "response_template ends in a space. A word's token holds the space before it, so replies will start with rare tokens, such as emoji. Remove the space.");
    }
    int[] suffix = new FiveTemplateLayout(formatter).suffix(tokenizer);
    if (suffix.length > 0) {
      warn(
          Rule.TOKEN_AFTER_CUE,
          "The tokenizer adds %s after response_template, so the model won't continue the cue. For a model that writes replies, save the tokenizer without add_eos_token."
              .formatted(tokenizer.decode(suffix)));
    }
  }

  /** A model that has finished its message writes what follows one in the prompt. */
  private void checkStopWords() {
    List<String> bot = formatter.template(Kind.BOT).texts();
    String ending = bot.get(bot.size() - 1) + formatter.template(Kind.USER).texts().get(0);
    boolean stops =
        stopWords.stream().anyMatch(word -> !word.isEmpty() && ending.contains(word))
            || tokenizer.endOfTurnTokens().stream().anyMatch(ending::contains)
            || tokenizer.endOfSequenceId().stream()
                .anyMatch(end -> ids(ending).anyMatch(id -> id == end));
    if (!stops) {
      warn(
          Rule.NO_STOP_WORD,
          "No stop word ends the bot's turn, so the model will go on to speak for the user. A message is followed by %s, and the stop words are %s."
              .formatted(
                  quote(ending),
                  stopWords.stream().map(word -> quote(word)).collect(joining(", ", "[", "]"))));
    }
  }

  /** Names, white space and a thinking block after the cue make no difference. */
  private void compareWith(ChatTemplate.Sample model) {
    ChatTemplate.Sample own =
        ChatTemplate.Sample.of(formatter.format(ChatTemplate.Sample.CHAT).text()).orElse(null);
    if (own != null
        && !(markers(own.beforeUser()).equals(markers(model.beforeUser()))
            && markers(model.cue()).startsWith(markers(own.cue())))) {
      warn(
          Rule.DIFFERS_FROM_MODEL,
          "The formatter marks turns as %s, but the model's own chat template has %s. Unless the model was trained on the first, use the formatter 'model'."
              .formatted(own.show(), model.show()));
    }
  }

  private static String markers(String text) {
    return text.replaceAll("(Bot|User):|\\s", "");
  }

  private IntStream ids(String text) {
    return Arrays.stream(tokenizer.encode(text));
  }

  private void warn(Rule rule, String message) {
    warnings.add(new LintWarning(rule, message));
  }
}
