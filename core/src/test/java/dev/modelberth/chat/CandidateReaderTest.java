package dev.modelberth.chat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.Prompt;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.score.Candidate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CandidateReaderTest {
  private final StringBuilder text = new StringBuilder();
  private final StringBuilder reasoning = new StringBuilder();

  private CandidateReader reader(Optional<ReasoningSyntax> open) {
    text.setLength(0);
    reasoning.setLength(0);
    return new CandidateReader(
        new StopWords(List.of("\n", "END")), open, text::append, reasoning::append);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
      ↵Paris↵x # '' # Paris
      <think>↵hmm END↵so</think> Paris # hmm END↵so # Paris
      ↵<think></think>↵↵Paris END x # '' # Paris
      [THINK]a[/THINK][THINK]b[/THINK]Paris # a↵↵b # Paris
      </think>Paris # '' # Paris
      <thi # '' # <thi
      <b>Say <think> # '' # <b>Say <think>
      <|channel|>analysis<|message|>hmm<|end|><|start|>assistant<|channel|>final<|message|>Paris # hmm # Paris
      """)
  void reasoningAndTextComeApartWhereverThePiecesEnd(
      String generated, String thought, String said) {
    String whole = generated.replace('↵', '\n');
    for (int size = 1; size <= whole.length(); size++) {
      CandidateReader reader = reader(Optional.empty());
      for (int at = 0; at < whole.length(); at += size) {
        reader.accept(whole.substring(at, Math.min(whole.length(), at + size)), "", 0, 0);
      }

      assertThat(reader.finish().text()).isEqualTo(said).isEqualTo(text.toString());
      assertThat(reader.reasoning())
          .isEqualTo(thought.replace('↵', '\n'))
          .isEqualTo(reasoning.toString());
    }
  }

  @Test
  void aBudgetSpentInReasoningThatTheCueOpenedIsReportedAsSuch() {
    Prompt prompt =
        PromptFormatter.builder()
            .responseTemplate("<think>\n")
            .build()
            .format(Conversation.builder().build());
    CandidateReader reader = reader(ReasoningSyntax.openedBy(prompt));

    reader.accept("Let me see.\nFirst", "length", 0, 0);

    assertThat(reader.finish().text()).isEmpty();
    assertThat(reader.reasoning()).isEqualTo("Let me see.\nFirst");
    assertThat(reader.finishReason(word -> false)).isEqualTo(FinishReason.LENGTH_WHILE_THINKING);
  }

  @Test
  void neitherReasoningNorWhatFollowsAStopWordIsScored() {
    CandidateReader reader = reader(Optional.empty());

    List.of("<think>", "hmm", "</think>").forEach(piece -> reader.accept(piece, "", -50, 1));
    reader.accept("Paris", "", -1, 1);
    reader.accept("\n", "", -2, 1);
    reader.accept("User", "length", -90, 1);

    assertThat(reader.finish()).isEqualTo(new Candidate("Paris", OptionalDouble.of(-1.5), false));
  }
}
