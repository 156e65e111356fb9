package dev.modelberth.replies;

import static org.assertj.core.api.Assertions.assertThat;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.FinishReason;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.testing.StandInChat;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplyCheckTest {
  private static final Conversation CHAT =
      Conversation.builder().botName("Mira").userName("Sam").user("Hi").build();

  private static ReplyCheckResult check(ReplyCheck.Builder check, String... replies)
      throws InterruptedException {
    Iterator<String> next = List.of(replies).iterator();
    return check
        .conversations(ConversationSet.of(List.of(CHAT)))
        .replies(replies.length)
        .build()
        .run(StandInChat.of(chat -> next.next()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
      Hahahaha! No, no, no, Sam. I told Sam: 1 < 2 [twice]. # []
      '' # [empty]
      <|im_start|> # [empty, template_marker]
      Hello<|eot_id|> # [template_marker]
      hmm</think>Paris # [reasoning]
      Hello. Sam: Thanks! # [speaks_for_user]
      I love the sea. I love the sea. I love the sea. # [loops]
      """)
  void findsEachFault(String text, String faults) {
    Answer answer = Answer.builder(Reply.of("m", Candidate.of(text), Duration.ZERO)).build();

    assertThat(ReplyFault.of(answer, CHAT)).hasToString(faults);
    assertThat(ReplyFault.of(answer.toBuilder().finishReason(FinishReason.LENGTH).build(), CHAT))
        .contains(ReplyFault.NEVER_ENDS);
  }

  @Test
  void failsOnlyWithoutAnyUsableReplyUnlessALimitIsSet() throws InterruptedException {
    ReplyCheckResult some = check(ReplyCheck.builder(), "", "", "", "Hello</s>");

    assertThat(some.verdict().passed()).isTrue();
    assertThat(some.share(ReplyFault.EMPTY)).hasValue(0.75);
    assertThat(ReplyCheckResult.parse(some.toJson()).examples(ReplyFault.TEMPLATE_MARKER))
        .containsExactly(
            new ReplyCheckResult.Example(ReplyFault.TEMPLATE_MARKER, "Hi", "Hello</s>"));
    assertThat(check(ReplyCheck.builder(), "", "</s>").verdict().toString())
        .startsWith("fail: All 2 replies are empty");
    assertThat(
            check(ReplyCheck.builder().atMost(ReplyFault.EMPTY, 0.5), "", "Hello")
                .verdict()
                .passed())
        .isTrue();
    assertThat(
            check(ReplyCheck.builder().atMost(ReplyFault.EMPTY, 0.4), "", "Hello")
                .verdict()
                .passed())
        .isFalse();
  }
}
