package dev.modelberth.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The rules of truncation, checked with plain substitution and the reference tokenizer on whole
 * texts. The conversation must hold no control tokens, which the reference would obey.
 */
record Rules(String model, PromptFormatter formatter, Conversation chat, int budget) {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w+)}");
  private static final Pattern CHARACTER = Pattern.compile("\\X");

  /** The tokens that no budget can go below. */
  int fixedTokens() {
    return ids(text("", "", chat.turns().size(), 0)).length;
  }

  Prompt check() {
    Prompt prompt = formatter.format(chat, Models.tokenizer(model), budget);
    Prompt.Cuts cuts = prompt.cuts();
    String memory = chat.memory().substring(0, chat.memory().length() - cuts.memoryCharacters());
    String example = chat.prompt().substring(0, chat.prompt().length() - cuts.promptCharacters());

    assertThat(prompt.text())
        .as("every marker, the cue, and the values less the reported cuts")
        .isEqualTo(text(memory, example, cuts.droppedTurns(), cuts.messageCharacters()));
    assertThat(prompt.tokenIds()).as("ids of %s", prompt.text()).isEqualTo(ids(prompt.text()));
    assertThat(prompt.tokenCount()).isLessThanOrEqualTo(budget);
    if (cuts.any()) {
      assertOver("the whole conversation", text(chat.memory(), chat.prompt(), 0, 0));
      checkMemory(memory);
      if (cuts.droppedTurns() > 0 || cuts.messageCharacters() > 0) {
        checkHistory(memory, example, cuts);
      } else if (cuts.promptCharacters() > 0) {
        assertOver("more of the prompt", text(memory, oneMore(chat.prompt(), example), 0, 0));
      }
    }
    return prompt;
  }

  private void checkMemory(String memory) {
    if (!formatter.memoryTemplate().contains("{memory}")) {
      return;
    }
    int none = chat.turns().size();
    int added = ids("").length;
    int half = (budget - ids(fill(formatter.responseTemplate(), "", "", "")).length) / 2;
    int markers = ids(fill(formatter.memoryTemplate(), "", "", "")).length - added;
    int limit = Math.min(budget, fixedTokens() - markers + half);
    if (!memory.isEmpty()) {
      assertThat(ids(text(memory, "", none, 0)))
          .as("memory's half")
          .hasSizeLessThanOrEqualTo(limit);
    }
    if (!memory.equals(chat.memory())) {
      assertThat(ids(text(oneMore(chat.memory(), memory), "", none, 0)))
          .as("more of the memory")
          .hasSizeGreaterThan(limit);
    }
  }

  private void checkHistory(String memory, String example, Prompt.Cuts cuts) {
    if (formatter.promptTemplate().contains("{prompt}")) {
      assertThat(example).as("the prompt goes before any history").isEmpty();
    }
    boolean partial = cuts.messageCharacters() > 0;
    int turn = partial ? cuts.droppedTurns() : cuts.droppedTurns() - 1;
    assertOver("one more whole turn", text(memory, example, turn, 0));
    if (formatter.truncateByMessage() && turn < chat.turns().size() - 1) {
      assertThat(partial).as("only the newest turn may be cut").isFalse();
      return;
    }
    String message = chat.turns().get(turn).message();
    int start = partial ? cuts.messageCharacters() : message.length();
    List<Integer> borders = borders(message);
    if (start > 0) {
      assertThat(borders).as("a cut between whole characters").contains(start);
      int earlier = borders.get(borders.indexOf(start) - 1);
      assertOver("one more character", text(memory, example, turn, earlier));
    }
  }

  private static String oneMore(String value, String head) {
    List<Integer> borders = borders(value);
    assertThat(borders).as("a cut between whole characters").contains(head.length());
    return value.substring(0, borders.get(borders.indexOf(head.length()) + 1));
  }

  private static List<Integer> borders(String text) {
    return Stream.concat(Stream.of(0), CHARACTER.matcher(text).results().map(MatchResult::end))
        .toList();
  }

  private void assertOver(String what, String text) {
    assertThat(ids(text).length).as("%s would have fit: %s", what, text).isGreaterThan(budget);
  }

  private String text(String memory, String example, int firstTurn, int firstCharacter) {
    StringBuilder text = new StringBuilder();
    text.append(fill(formatter.memoryTemplate() + formatter.promptTemplate(), memory, example, ""));
    for (int i = firstTurn; i < chat.turns().size(); i++) {
      Turn turn = chat.turns().get(i);
      String template =
          turn.role() == Role.BOT ? formatter.botTemplate() : formatter.userTemplate();
      String message = turn.message().substring(i == firstTurn ? firstCharacter : 0);
      text.append(fill(template, memory, example, message));
    }
    return text + fill(formatter.responseTemplate(), memory, example, "");
  }

  private String fill(String template, String memory, String example, String message) {
    Map<String, String> values =
        Map.of(
            "bot_name",
            chat.botName(),
            "user_name",
            chat.userName(),
            "memory",
            memory,
            "prompt",
            example,
            "message",
            message);
    return PLACEHOLDER
        .matcher(template)
        .replaceAll(name -> Matcher.quoteReplacement(values.get(name.group(1))));
  }

  /** A template that writes GLM's opening tokens stands in for the tokenizer's adding them. */
  private int[] ids(String text) {
    return Models.referenceIds(model, text, !(model.equals("glm4") && text.startsWith("[gMASK]")));
  }
}
