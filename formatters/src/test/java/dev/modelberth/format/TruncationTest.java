package dev.modelberth.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Worked examples, with a tokenizer whose counts can be checked by eye. */
class TruncationTest {
  private static final PromptFormatter BRACKETS =
      PromptFormatter.builder()
          .memoryTemplate("[{memory}]")
          .promptTemplate("({prompt})")
          .botTemplate("<{message}>")
          .userTemplate("'{message}'")
          .responseTemplate("B:")
          .build();
  private static final Conversation CHAT =
      Conversation.builder().memory("abcdef").prompt("ghijkl").bot("mnop").user("qrstuv").build();

  private final OneTokenPerCodePoint tokenizer = new OneTokenPerCodePoint();

  private String text(PromptFormatter formatter, Conversation chat, int budget) {
    return formatter.format(chat, tokenizer, budget).text();
  }

  @Test
  void cutsNothingAtExactlyTheBudget() {
    Prompt prompt = BRACKETS.format(CHAT, tokenizer, 32);

    assertThat(prompt.text()).isEqualTo("[abcdef](ghijkl)<mnop>'qrstuv'B:");
    assertThat(prompt.cuts().any()).isFalse();
  }

  @Test
  void cutsThePromptsTailThenOldTurnsThenTheNewestTurnsHead() {
    assertThat(text(BRACKETS, CHAT, 31)).isEqualTo("[abcdef](ghijk)<mnop>'qrstuv'B:");
    assertThat(text(BRACKETS, CHAT, 26)).isEqualTo("[abcdef]()<mnop>'qrstuv'B:");
    assertThat(text(BRACKETS, CHAT, 25)).isEqualTo("[abcdef]()'qrstuv'B:");
    assertThat(text(BRACKETS, CHAT, 16)).isEqualTo("[abcde]()'tuv'B:");
    assertThat(text(BRACKETS, CHAT, 6)).isEqualTo("[]()B:");
  }

  @Test
  void keepsPartOfAnOldTurnWhenCuttingByTokens() {
    Prompt prompt =
        BRACKETS.toBuilder().truncateByMessage(false).build().format(CHAT, tokenizer, 24);

    assertThat(prompt.text()).isEqualTo("[abcdef]()<op>'qrstuv'B:");
    assertThat(prompt.cuts()).isEqualTo(new Prompt.Cuts(0, 6, 0, 2));
  }

  @Test
  void leavesALongMemoryWholeWhenAllFits() {
    Conversation chat = Conversation.builder().memory("m".repeat(90)).user("hi").build();

    assertThat(BRACKETS.format(chat, tokenizer, 100).cuts().any()).isFalse();
    assertThat(text(BRACKETS, chat, 99)).isEqualTo("[" + "m".repeat(46) + "]()'hi'B:");
  }

  @Test
  void cutsAMemoryThatAnotherTemplateShows() {
    PromptFormatter inCue =
        BRACKETS.toBuilder()
            .memoryTemplate("")
            .promptTemplate("")
            .responseTemplate("{memory}:")
            .build();
    PromptFormatter inTurns =
        inCue.toBuilder().responseTemplate(":").userTemplate("{memory}'{message}'").build();

    assertThat(text(inCue, CHAT, 9)).isEqualTo("'uv'abcd:");
    assertThat(text(inTurns, CHAT, 9)).isEqualTo("abcd'uv':");
  }

  @ParameterizedTest
  @ValueSource(strings = {"😀", "e\u0301", "👍🏽", "🇳🇿", "👩\u200D👩\u200D👧"})
  void neverSplitsACharacter(String character) {
    Conversation chat =
        Conversation.builder().memory(character.repeat(40)).user(character.repeat(40)).build();

    for (int budget = 20; budget < 40; budget++) {
      assertThat(text(BRACKETS, chat, budget))
          .matches("\\[(%1$s)+]\\(\\)'(%1$s)+'B:".formatted(character));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void readsNoMoreOfALongHistoryThanOfAShortOne(boolean byMessage) {
    PromptFormatter formatter = BRACKETS.toBuilder().truncateByMessage(byMessage).build();
    Turn turn = Turn.user("Twenty characters.");

    assertThat(
            charactersRead(
                formatter, Conversation.builder().turns(Collections.nCopies(200_000, turn))))
        .isEqualTo(
            charactersRead(
                formatter, Conversation.builder().turns(Collections.nCopies(200, turn))));
  }

  @Test
  void readsNoMoreOfHugeValuesThanOfLongOnes() {
    String huge = "x".repeat(5_000_000);
    String large = "x".repeat(5_000);

    assertThat(
            charactersRead(
                BRACKETS, Conversation.builder().memory(huge).prompt(huge).bot(huge).user(huge)))
        .isEqualTo(
            charactersRead(
                BRACKETS,
                Conversation.builder().memory(large).prompt(large).bot(large).user(large)));
  }

  @Test
  void refusesABudgetThatTheCueDoesNotFit() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> text(BRACKETS, CHAT, 5))
        .withMessageContainingAll("budget of 5", "take 6");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> text(BRACKETS, CHAT, 0))
        .withMessageContaining("at least 1");
  }

  private static long charactersRead(PromptFormatter formatter, Conversation.Builder chat) {
    OneTokenPerCodePoint counter = new OneTokenPerCodePoint();
    formatter.format(chat.build(), counter, 256);
    return counter.read;
  }

  /** A host's own tokenizer. */
  private static final class OneTokenPerCodePoint implements Tokenizer {
    long read;

    @Override
    public int[] encode(List<Segment> segments) {
      int[] ids = segments.stream().flatMapToInt(segment -> segment.text().codePoints()).toArray();
      read += ids.length;
      return ids;
    }

    @Override
    public String decode(int... ids) {
      return new String(ids, 0, ids.length);
    }

    @Override
    public OptionalInt controlTokenId(String token) {
      return OptionalInt.empty();
    }
  }
}
