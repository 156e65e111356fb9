package dev.modelberth.testing;

import static java.util.Objects.requireNonNull;

import dev.modelberth.chat.Chat;
import dev.modelberth.chat.Reply;
import dev.modelberth.format.Conversation;
import dev.modelberth.score.Candidate;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A {@link Chat} with no model behind it, to give a stage as {@link dev.modelberth.Stages#CHAT}.
 */
public final class StandInChat implements Chat {
  private final Function<Conversation, String> replies;

  private StandInChat(Function<Conversation, String> replies) {
    this.replies = requireNonNull(replies);
  }

  /** Replies with what the function returns, in one piece and whatever the deadline. */
  public static Chat of(Function<Conversation, String> replies) {
    return new StandInChat(replies);
  }

  @Override
  public String name() {
    return "stand-in";
  }

  @Override
  public Reply reply(Conversation conversation, Duration deadline) {
    return Reply.of(name(), Candidate.of(replies.apply(conversation)), Duration.ZERO);
  }

  @Override
  public Reply stream(Conversation conversation, Duration deadline, Consumer<String> pieces) {
    Reply reply = reply(conversation, deadline);
    pieces.accept(reply.text());
    return reply;
  }
}
