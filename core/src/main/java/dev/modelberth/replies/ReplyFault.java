package dev.modelberth.replies;

import static java.util.stream.Collectors.joining;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.FinishReason;
import dev.modelberth.format.Conversation;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What can be wrong with a reply, whatever it is about. Later releases may add more. */
public enum ReplyFault {
  /** It has no text, or nothing but markers. */
  EMPTY,
  /**
   * Its text holds a marker of some chat template, such as {@code <|im_start|>} or {@code [INST]}.
   */
  TEMPLATE_MARKER,
  /** Its text holds a marker of reasoning, so reasoning has reached the user. */
  REASONING,
  /** It goes on with a turn of the user's. */
  SPEAKS_FOR_USER,
  /** It says one thing at least three times in a row. */
  LOOPS,
  /** It ran into the limit on output tokens. */
  NEVER_ENDS;

  private static final Pattern MARKER =
      Pattern.compile(
          "<[|｜][^<>\\s]{1,60}>|<[^<>\\s]{1,60}[|｜]>|</?(s|bos|eos|sop|eop|(start|end)_of_\\w{1,20})>|<</?SYS>>|\\[/?(INST|SYSTEM_PROMPT|gMASK)]|### (Instruction|Response):|<START>");
  private static final Pattern THINKING =
      Pattern.compile("</?(seed:)?think(ing)?>|\\[/?THINK]|<\\|?channel\\|?>");

  /** Repeats of fewer characters than this are a laugh or a stammer. */
  private static final int SHORTEST_LOOP = 36;

  private static final int SEARCHED_CHARS = 2000;

  /** The faults of one answer to a conversation. */
  public static Set<ReplyFault> of(Answer answer, Conversation conversation) {
    Set<ReplyFault> faults = EnumSet.allOf(ReplyFault.class);
    faults.removeIf(fault -> !fault.isIn(answer, conversation));
    return Collections.unmodifiableSet(faults);
  }

  private boolean isIn(Answer answer, Conversation conversation) {
    String text = answer.text();
    return switch (this) {
      case EMPTY ->
          MARKER
              .matcher(THINKING.matcher(text).replaceAll(""))
              .replaceAll("")
              .codePoints()
              .allMatch(ReplyFault::isInvisible);
      case TEMPLATE_MARKER -> MARKER.matcher(text).find();
      case REASONING -> THINKING.matcher(text).find();
      case SPEAKS_FOR_USER -> speaksFor(conversation, text);
      case LOOPS -> loops(text.substring(Math.max(0, text.length() - SEARCHED_CHARS)));
      case NEVER_ENDS ->
          answer.finishReason() == FinishReason.LENGTH
              || answer.finishReason() == FinishReason.LENGTH_WHILE_THINKING;
    };
  }

  private static boolean isInvisible(int c) {
    return Character.isSpaceChar(c)
        || Character.isISOControl(c)
        || Character.getType(c) == Character.FORMAT;
  }

  /**
   * A speaker's label at the start of a line or a sentence, or a template's opening of a user turn.
   */
  private static boolean speaksFor(Conversation conversation, String text) {
    String names =
        Stream.of(conversation.userName(), "User", "Human")
            .filter(name -> !name.isBlank() && !name.equalsIgnoreCase(conversation.botName()))
            .map(Pattern::quote)
            .collect(joining("|"));
    return Pattern.compile(
            "(?imu)(^|[.!?*\"] )[#*_ ]{0,5}("
                + names
                + ")[*_]{0,2}:|^user$|[|>]user\\b|\\[INST]|### Instruction:")
        .matcher(text)
        .find();
  }

  private static boolean loops(String text) {
    for (int period = 1; 3 * period <= text.length() + 1; period++) {
      // The last repeat lacks the space that would follow it.
      int needed = Math.max(2 * period - 1, SHORTEST_LOOP - period);
      for (int i = period, run = 0; i < text.length(); i++) {
        run = text.charAt(i) == text.charAt(i - period) ? run + 1 : 0;
        if (run >= needed) {
          return true;
        }
      }
    }
    return false;
  }

  /** As reports and JSON spell it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
