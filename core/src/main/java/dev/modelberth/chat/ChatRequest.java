package dev.modelberth.chat;

import static java.util.Objects.requireNonNull;

import dev.modelberth.format.Conversation;
import dev.modelberth.inference.GenerationParams;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What {@link Chat#answer} is asked. Immutable. */
public final class ChatRequest {
  private final Builder asked;

  private ChatRequest(Builder builder) {
    asked = builder.copy();
  }

  /** Asks for a whole reply, within the chat's own deadline. */
  public static ChatRequest of(Conversation conversation) {
    return builder(conversation).build();
  }

  public static Builder builder(Conversation conversation) {
    return new Builder(conversation);
  }

  public Conversation conversation() {
    return asked.conversation;
  }

  public Optional<String> key() {
    return Optional.ofNullable(asked.key);
  }

  public Optional<UnaryOperator<GenerationParams.Builder>> generation() {
    return Optional.ofNullable(asked.generation);
  }

  public OptionalInt seed() {
    return asked.seed;
  }

  public Optional<Duration> deadline() {
    return Optional.ofNullable(asked.deadline);
  }

  public Optional<Duration> beginWithin() {
    return Optional.ofNullable(asked.beginWithin);
  }

  public Optional<Consumer<String>> onText() {
    return Optional.ofNullable(asked.onText);
  }

  public Optional<Consumer<String>> onReasoning() {
    return Optional.ofNullable(asked.onReasoning);
  }

  public Optional<Consumer<Routing>> onRouted() {
    return Optional.ofNullable(asked.onRouted);
  }

  /** Whether the deadline is the host's choice, as a blend's is, and not one caller's. */
  boolean isDeadlineSetByHost() {
    return asked.setByHost && asked.beginWithin == null;
  }

  boolean streams() {
    return asked.onText != null || asked.onReasoning != null;
  }

  /** Whether it asks for more than {@link Chat#reply} and {@link Chat#stream} can be told. */
  boolean hasSettings() {
    return asked.generation != null || asked.seed.isPresent() || asked.beginWithin != null;
  }

  public Builder toBuilder() {
    return asked.copy();
  }

  /**
   * Builds a {@link ChatRequest}. With a consumer of text or reasoning it is streamed, as by {@link
   * Chat#stream}.
   */
  public static final class Builder {
    private final Conversation conversation;
    private @Nullable String key;
    private @Nullable UnaryOperator<GenerationParams.Builder> generation;
    private OptionalInt seed = OptionalInt.empty();
    private @Nullable Duration deadline;
    private @Nullable Duration beginWithin;
    private @Nullable Consumer<String> onText;
    private @Nullable Consumer<String> onReasoning;
    private @Nullable Consumer<Routing> onRouted;
    private boolean setByHost;

    private Builder(Conversation conversation) {
      this.conversation = requireNonNull(conversation);
    }

    /**
     * Names the conversation or its user, so that a route keeps it with one release. Without a key,
     * each reply is drawn anew.
     */
    public Builder key(String key) {
      this.key = requireNonNull(key);
      return this;
    }

    /**
     * Changes the model's parameters for this reply: {@code generation(g -> g.temperature(0.2))}.
     * Its own tokens in, tokens out and best of N are ceilings, and its own stop words still apply.
     * A temperature above both 2 and its own is refused.
     */
    public Builder generation(UnaryOperator<GenerationParams.Builder> change) {
      this.generation = requireNonNull(change);
      return this;
    }

    /** Makes sampling repeatable, as far as the server can. */
    public Builder seed(int seed) {
      this.seed = OptionalInt.of(seed);
      return this;
    }

    public Builder deadline(Duration deadline) {
      this.deadline = Deadline.requirePositive("A deadline", deadline);
      return this;
    }

    Builder deadlineSetByHost() {
      this.setByHost = true;
      return this;
    }

    /** Gives up before the deadline if neither a piece nor the whole reply has come by then. */
    public Builder beginWithin(Duration time) {
      this.beginWithin = Deadline.requirePositive("The time to begin", time);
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

    /** Is told of each release that a route tries, before any piece from that release. */
    public Builder onRouted(Consumer<Routing> routing) {
      this.onRouted = requireNonNull(routing);
      return this;
    }

    public ChatRequest build() {
      return new ChatRequest(this);
    }

    private Builder copy() {
      Builder copy = new Builder(conversation);
      copy.key = key;
      copy.generation = generation;
      copy.seed = seed;
      copy.deadline = deadline;
      copy.beginWithin = beginWithin;
      copy.onText = onText;
      copy.onReasoning = onReasoning;
      copy.onRouted = onRouted;
      copy.setByHost = setByHost;
      return copy;
    }
  }
}
