package dev.modelberth.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.format.LintWarning.Rule;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("integration")
class LintTest {
  private static List<LintWarning> lint(
      PromptFormatter.Builder formatter, String model, String... stopWords) {
    // ModelTemplateTest has the rule that any change of markers breaks too.
    return formatter.build().lint(Models.tokenizer(model), List.of(stopWords)).stream()
        .filter(warning -> warning.rule() != Rule.DIFFERS_FROM_MODEL)
        .toList();
  }

  private static void assertOnly(List<LintWarning> warnings, Rule rule, String... words) {
    assertThat(warnings).map(LintWarning::rule).containsExactly(rule);
    assertThat(warnings.get(0).message()).contains(words);
  }

  @ParameterizedTest
  @CsvSource({
    "chatml, " + Models.SMOL,
    "llama3, llama3",
    "mistral, mistral",
    "gemma, gemma",
    "glm4, glm4",
    "vicuna, llama2",
    "pygmalion, llama2",
    "history, " + Models.TOXIC_BERT
  })
  void aPresetIsCleanOnItsOwnFamily(String preset, String model) {
    PromptFormatter formatter = PromptFormatter.preset(preset);

    assertThat(formatter.lint(Models.tokenizer(model), formatter.stopWords())).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "llama3, <|eot_id|>",
    "mistral, [/INST]",
    "gemma, <end_of_turn>",
    "glm4, [gMASK]",
    "vicuna, </s>"
  })
  void findsAnotherFamilysMarkers(String preset, String marker) {
    PromptFormatter formatter = PromptFormatter.preset(preset);

    assertThat(
            lint(formatter.toBuilder(), Models.SMOL, formatter.stopWords().toArray(String[]::new)))
        .allMatch(warning -> warning.rule() == Rule.UNKNOWN_MARKER)
        .filteredOn(warning -> warning.message().startsWith(marker))
        .hasSize(1);
  }

  @Test
  void findsAMisspeltMarker() {
    PromptFormatter.Builder formatter =
        PromptFormatter.chatMl().toBuilder().userTemplate("{message}<|im_end>");

    assertOnly(lint(formatter, Models.SMOL), Rule.UNKNOWN_MARKER, "<|im_end>", "user_template");
  }

  @Test
  void findsABosThatTheTokenizerAddsToo() {
    PromptFormatter.Builder formatter =
        PromptFormatter.vicuna().toBuilder().memoryTemplate("<s>{memory}");

    assertOnly(lint(formatter, "llama2"), Rule.DOUBLED_BOS, "memory_template", "<s>");
  }

  @Test
  void findsATurnWithoutItsMessage() {
    PromptFormatter.Builder formatter =
        PromptFormatter.pygmalion().toBuilder().userTemplate("You: {{message}}\n");

    assertOnly(lint(formatter, Models.SMOL, "\n"), Rule.MISSING_MESSAGE, "user_template");
  }

  @Test
  void findsALineEndThatWasEscapedTwice() {
    PromptFormatter.Builder formatter =
        PromptFormatter.pygmalion().toBuilder().promptTemplate("{prompt}\\n");

    assertOnly(lint(formatter, Models.SMOL, "\n"), Rule.ESCAPED_NEWLINE, "prompt_template");
  }

  @Test
  void findsThatNothingEndsTheBotsTurn() {
    PromptFormatter.Builder lines =
        PromptFormatter.pygmalion().toBuilder().userTemplate("You: {message}\n");

    assertOnly(lint(lines, Models.SMOL, "####"), Rule.NO_STOP_WORD, "'\\nYou: '", "['####']");
    assertThat(lint(lines, Models.SMOL, "You:")).isEmpty();
  }

  @Test
  void theEndOfSequenceTokenNeedsNoStopWord() {
    assertThat(lint(PromptFormatter.chatMl().toBuilder(), Models.SMOL)).isEmpty();
    assertOnly(
        lint(PromptFormatter.gemma().toBuilder(), "gemma"), Rule.NO_STOP_WORD, "<end_of_turn>");
  }

  @Test
  void findsATokenizerThatClosesTheInputAfterTheCue() {
    assertOnly(
        lint(PromptFormatter.pygmalion().toBuilder(), Models.T5, "\n"),
        Rule.TOKEN_AFTER_CUE,
        "</s>");
  }
}
