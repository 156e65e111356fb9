package dev.modelberth.replies;

import static java.util.Objects.requireNonNull;

import dev.modelberth.chat.Answer;
import dev.modelberth.chat.Chat;
import dev.modelberth.chat.ChatException;
import dev.modelberth.chat.ChatRequest;
import dev.modelberth.chat.FinishReason;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.Turn;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.stress.Verdict;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends conversations to a chat, one at a time, and counts the {@linkplain ReplyFault faults} of
 * its replies. It fails if no reply has any text, or if a fault passes a limit that was set.
 * Immutable.
 *
 * <pre>{@code
 * ReplyCheckResult result = ReplyCheck.builder().atMost(ReplyFault.LOOPS, 0.1).build().run(chat);
 * }</pre>
 */
public final class ReplyCheck {
  private static final int EXAMPLES_PER_FAULT = 3;

  private final ConversationSet conversations;
  private final int replies;
  private final Duration deadline;
  private final Map<ReplyFault, Double> limits;

  private ReplyCheck(Builder builder) {
    conversations =
        builder.conversations != null ? builder.conversations : ConversationSet.builtIn();
    replies = builder.replies;
    deadline = builder.deadline;
    limits = new EnumMap<>(builder.limits);
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Runs the check.
   *
   * @throws IllegalArgumentException if a conversation can't be formatted
   */
  public ReplyCheckResult run(Chat chat) throws InterruptedException {
    return run(chat, (done, total) -> {});
  }

  /** As {@link #run(Chat)}, and tells how many replies of how many are done. */
  public ReplyCheckResult run(Chat chat, BiConsumer<Integer, Integer> progress)
      throws InterruptedException {
    Map<ReplyFault, Integer> counts = new EnumMap<>(ReplyFault.class);
    List<ReplyCheckResult.Example> examples = new ArrayList<>();
    List<String> failures = new ArrayList<>();
    int spentOnThinking = 0;
    for (int i = 0; i < replies; i++) {
      // Spread over the set, whose neighbours are alike.
      Conversation conversation =
          conversations.get((int) ((long) i * conversations.size() / replies));
      try {
        Answer answer = chat.answer(ChatRequest.builder(conversation).deadline(deadline).build());
        spentOnThinking += answer.finishReason() == FinishReason.LENGTH_WHILE_THINKING ? 1 : 0;
        for (ReplyFault fault : ReplyFault.of(answer, conversation)) {
          if (counts.merge(fault, 1, Integer::sum) <= EXAMPLES_PER_FAULT) {
            List<Turn> turns = conversation.turns();
            examples.add(
                new ReplyCheckResult.Example(
                    fault,
                    turns.isEmpty() ? "" : turns.get(turns.size() - 1).message(),
                    answer.text()));
          }
        }
      } catch (ChatException e) {
        failures.add(String.valueOf(e.getMessage()));
      }
      if (Thread.interrupted()) {
        throw new InterruptedException("The reply check was interrupted.");
      }
      progress.accept(i + 1, replies);
    }
    Verdict verdict = judge(counts, failures, spentOnThinking);
    return new ReplyCheckResult(
        verdict, replies - failures.size(), failures.size(), spentOnThinking, counts, examples);
  }

  private Verdict judge(
      Map<ReplyFault, Integer> counts, List<String> failures, int spentOnThinking) {
    int received = replies - failures.size();
    int usable = received - counts.getOrDefault(ReplyFault.EMPTY, 0);
    if (received == 0) {
      return Verdict.fail(
          "None of %s conversations got a reply. %s".formatted(replies, failures.get(0)));
    }
    String thinking =
        spentOnThinking == 0
            ? ""
            : " %s spent all of max_output_tokens on thinking: raise it, or turn thinking off."
                .formatted(spentOnThinking);
    if (usable == 0) {
      return Verdict.fail(
          "All %s replies are empty.%s"
              .formatted(
                  received,
                  thinking.isEmpty() ? " Check the formatter and the stop words." : thinking));
    }
    List<String> excesses = new ArrayList<>();
    limits.forEach(
        (fault, most) -> {
          int count = counts.getOrDefault(fault, 0);
          if ((double) count / received > most) {
            excesses.add(
                "%s of %s replies have the fault %s, and the limit is a share of %s."
                    .formatted(count, received, fault, most));
          }
        });
    return excesses.isEmpty()
        ? Verdict.pass(
            "%s of %s conversations got a reply with text.%s".formatted(usable, replies, thinking))
        : Verdict.fail(String.join(" ", excesses) + thinking);
  }

  /** The settings that shape its result. */
  @Override
  public String toString() {
    return replies
        + " replies to "
        + conversations
        + (limits.isEmpty() ? "" : ", at most " + limits);
  }

  /** Builds a {@link ReplyCheck}. */
  public static final class Builder {
    private @Nullable ConversationSet conversations;
    private int replies = 16;
    private Duration deadline = Duration.ofMinutes(2);
    private final Map<ReplyFault, Double> limits = new EnumMap<>(ReplyFault.class);

    private Builder() {}

    /** Default: {@link ConversationSet#builtIn}. */
    public Builder conversations(ConversationSet conversations) {
      this.conversations = requireNonNull(conversations);
      return this;
    }

    /** How many to ask for. Default: 16. */
    public Builder replies(int replies) {
      if (replies < 1) {
        throw new IllegalArgumentException(
            "A reply check needs at least 1 reply, not " + replies + ".");
      }
      this.replies = replies;
      return this;
    }

    /** For each reply. Speed is the stress check's business, so the default is 2 minutes. */
    public Builder deadline(Duration deadline) {
      if (deadline.toMillis() < 1) {
        throw new IllegalArgumentException(
            "The deadline must be at least 1 ms, but is " + deadline + ".");
      }
      this.deadline = deadline;
      return this;
    }

    /** Fails the check if a larger share of the replies, from 0 to 1, has this fault. */
    public Builder atMost(ReplyFault fault, double share) {
      if (!(share >= 0 && share <= 1)) {
        throw new IllegalArgumentException("A share is from 0 to 1, but is " + share + ".");
      }
      limits.put(fault, share);
      return this;
    }

    public ReplyCheck build() {
      return new ReplyCheck(this);
    }
  }
}
