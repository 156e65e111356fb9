package dev.modelberth.chat;

import static java.util.Objects.requireNonNull;

import dev.modelberth.format.Conversation;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What {@link Chat#answer} is asked. Immutable. */
public final class ChatRequest {
  private final Conversation conversation;
  private final @Nullable Duration deadline;
  private final @Nullable Consumer<String> onText;
  private final @Nullable Consumer<String> onReasoning;
  private final boolean setByHost;

  private ChatRequest(Builder builder) {
    setByHost = builder.setByHost;
    conversation = builder.conversation;
    deadline = builder.deadline;
    onText = builder.onText;
    onReasoning = builder.onReasoning;
  }

  /** Asks for a whole reply, within the chat's own deadline. */
  public static ChatRequest of(Conversation conversation) {
    return builder(conversation).build();
  }

  public static Builder builder(Conversation conversation) {
    return new Builder(conversation);
  }

  public Conversation conversation() {
    return conversation;
  }

  public Optional<Duration> deadline() {
    return Optional.ofNullable(deadline);
  }

  public Optional<Consumer<String>> onText() {
    return Optional.ofNullable(onText);
  }

  public Optional<Consumer<String>> onReasoning() {
    return Optional.ofNullable(onReasoning);
  }

  /** Whether the deadline is the host's choice, as a blend's is, and not one caller's. */
  boolean isDeadlineSetByHost() {
    return setByHost;
  }

  boolean streams() {
    return onText != null || onReasoning != null;
  }

  public Builder toBuilder() {
    Builder builder = new Builder(conversation);
    builder.deadline = deadline;
    builder.setByHost = setByHost;
    builder.onText = onText;
    builder.onReasoning = onReasoning;
    return builder;
  }

  /**
   * Builds a {@link ChatRequest}. With either consumer it is streamed, as by {@link Chat#stream}.
   */
  public static final class Builder {
    private final Conversation conversation;
    private @Nullable Duration deadline;
    private @Nullable Consumer<String> onText;
    private @Nullable Consumer<String> onReasoning;
    private boolean setByHost;

    private Builder(Conversation conversation) {
      this.conversation = requireNonNull(conversation);
    }

    public Builder deadline(Duration deadline) {
      this.deadline = Deadline.requirePositive("A deadline", deadline);
      return this;
    }

    Builder deadlineSetByHost() {
      this.setByHost = true;
      return this;
    }

    /** Is handed pieces that add up to {@link Answer#text}. */
    public Builder onText(Consumer<String> pieces) {
      this.onText = requireNonNull(pieces);
      return this;
    }

    /** Is handed pieces that add up to {@link Answer#reasoning}. */
    public Builder onReasoning(Consumer<String> pieces) {
      this.onReasoning = requireNonNull(pieces);
      return this;
    }

    public ChatRequest build() {
      return new ChatRequest(this);
    }
  }
}
