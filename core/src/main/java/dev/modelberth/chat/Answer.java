package dev.modelberth.chat;

import static java.util.Objects.requireNonNull;

import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A {@link Reply} with all else that is known of it. Immutable. Later releases may add to it. */
public final class Answer {
  private final Reply reply;
  private final String reasoning;
  private final FinishReason finishReason;
  private final OptionalInt inputTokens;
  private final OptionalInt outputTokens;
  private final @Nullable Routing routing;

  private Answer(Builder builder) {
    reply = builder.reply;
    reasoning = builder.reasoning;
    finishReason = builder.finishReason;
    inputTokens = builder.inputTokens;
    outputTokens = builder.outputTokens;
    routing = builder.routing;
  }

  /** Starts from what a reply alone tells. */
  public static Builder builder(Reply reply) {
    return new Builder(reply);
  }

  /** The model, the candidates and how one was chosen. */
  public Reply reply() {
    return reply;
  }

  /** What the bot says, without its reasoning. */
  public String text() {
    return reply.text();
  }

  /** What the model thought before this text, without the markers around it. May be empty. */
  public String reasoning() {
    return reasoning;
  }

  public FinishReason finishReason() {
    return finishReason;
  }

  /** The length of the prompt. */
  public OptionalInt inputTokens() {
    return inputTokens;
  }

  /**
   * Over all candidates, reasoning included. Where the server gives no count, as when a stop word
   * cuts it short, it is the tokenizer's count of what was received.
   */
  public OptionalInt outputTokens() {
    return outputTokens;
  }

  /** Which release made it, if a route was asked. */
  public Optional<Routing> routing() {
    return Optional.ofNullable(routing);
  }

  public Builder toBuilder() {
    Builder builder = new Builder(reply).reasoning(reasoning).finishReason(finishReason);
    builder.inputTokens = inputTokens;
    builder.outputTokens = outputTokens;
    builder.routing = routing;
    return builder;
  }

  /** Holds nothing that was said, so it is safe to log. */
  @Override
  public String toString() {
    return "Answer[model=" + reply.model() + ", " + finishReason + "]";
  }

  /** Builds an {@link Answer}, for a host's own {@link Chat}. */
  public static final class Builder {
    private Reply reply;
    private String reasoning = "";
    private FinishReason finishReason;
    private OptionalInt inputTokens = OptionalInt.empty();
    private OptionalInt outputTokens = OptionalInt.empty();
    private @Nullable Routing routing;

    private Builder(Reply reply) {
      this.reply = reply;
      this.finishReason =
          reply.candidates().get(reply.chosen()).truncated()
              ? FinishReason.LENGTH
              : FinishReason.END_OF_TURN;
    }

    public Builder reply(Reply reply) {
      this.reply = requireNonNull(reply);
      return this;
    }

    public Builder reasoning(String reasoning) {
      this.reasoning = requireNonNull(reasoning);
      return this;
    }

    public Builder finishReason(FinishReason finishReason) {
      this.finishReason = requireNonNull(finishReason);
      return this;
    }

    public Builder usage(int inputTokens, int outputTokens) {
      this.inputTokens = OptionalInt.of(inputTokens);
      this.outputTokens = OptionalInt.of(outputTokens);
      return this;
    }

    public Builder routing(Routing routing) {
      this.routing = requireNonNull(routing);
      return this;
    }

    public Answer build() {
      return new Answer(this);
    }
  }
}
