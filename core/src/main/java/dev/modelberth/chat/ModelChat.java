package dev.modelberth.chat;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.Prompt;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.score.RewardModel;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Replies from one model: formats the conversation, generates N candidates in one request, takes
 * the reasoning off each, cuts it at its earliest stop word, and returns the one that the reward
 * model scores highest.
 *
 * <pre>{@code
 * try (ModelChat chat = ModelChat.builder("smol", endpoint, client, tokenizer)
 *     .generation(GenerationParams.builder().bestOf(4).build()).build()) {
 *   String text = chat.reply(conversation).text();
 * }
 * }</pre>
 *
 * <p>Keep one for each model, since it holds that model's circuit breaker and bulkhead.
 */
public final class ModelChat implements Chat, AutoCloseable {
  /** The time limit ends a call. The client's own comes later, so that the two never race. */
  private static final Duration CLIENT_SLACK = Duration.ofSeconds(1);

  // A piece crosses to the caller's thread as one string, behind a mark of its kind.
  private static final char TEXT = 'T';
  private static final char REASONING = 'R';

  private final String name;
  private final Generator usual;
  private final RewardModel reward;
  private final Duration deadline;
  private final CallGuard guard;
  private final BestOf bestOf;

  private ModelChat(Builder builder) {
    this.name = builder.name;

    this.usual =
        new Generator(
            builder.endpoint,
            builder.client,
            builder.tokenizer,
            builder.formatter,
            builder.generation);
    this.reward = builder.reward;
    this.deadline = builder.deadline;
    CallGuard.Limits limits =
        new CallGuard.Limits(
            builder.maxConcurrentReplies, builder.breakerWindow, builder.breakerPause);
    this.guard = new CallGuard(name, limits, deadline);
    Duration rewardTimeout =
        builder.rewardTimeout == null ? deadline.dividedBy(3) : builder.rewardTimeout;
    this.bestOf = new BestOf(name, builder.reward, rewardTimeout, limits);
  }

  /**
   * Starts a chat with the model behind an endpoint. The chat never closes the client or the
   * tokenizer, which other chats may share.
   *
   * @param name what replies and errors call the model
   * @param tokenizer the model's own, since the server is sent token ids
   */
  public static Builder builder(
      String name, Endpoint endpoint, InferenceClient client, Tokenizer tokenizer) {
    return new Builder(name, endpoint, client, tokenizer);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Duration deadline() {
    return deadline;
  }

  @Override
  public boolean isAvailable() {
    return guard.isAvailable();
  }

  /**
   * What {@link #reply} would send to the server, for a load test that must send the same. Such a
   * test can't end a reply at a stop word as the chat does, so unless the model thinks, the server
   * is asked to.
   */
  public CompletionRequest request(Conversation conversation) {
    return usual
        .requestWithAllStopWords(format(usual, conversation))
        .logProbabilities(needsLogProbabilities(usual.generation().bestOf()))
        .timeout(deadline.plus(CLIENT_SLACK))
        .build();
  }

  @Override
  public Reply reply(Conversation conversation, Duration deadline) {
    return answer(ChatRequest.builder(conversation).deadline(deadline).build()).reply();
  }

  @Override
  public Reply stream(Conversation conversation, Duration deadline, Consumer<String> pieces) {
    return answer(ChatRequest.builder(conversation).deadline(deadline).onText(pieces).build())
        .reply();
  }

  @Override
  public Answer answer(ChatRequest asked) {
    Duration allowed = asked.deadline().orElse(this.deadline);
    Deadline deadline = new Deadline(allowed);
    Generator generator = asked.generation().map(usual::with).orElse(usual);
    Prompt prompt = format(generator, asked.conversation());
    int candidates = asked.streams() ? 1 : generator.generation().bestOf();
    CompletionRequest.Builder builder =
        generator
            .request(prompt, candidates)
            .logProbabilities(needsLogProbabilities(candidates))
            .timeout(allowed.plus(CLIENT_SLACK));
    asked.seed().ifPresent(builder::seed);
    CompletionRequest request = builder.build();
    Duration toBegin = Deadline.shorter(asked.beginWithin().orElse(allowed), deadline.left());
    Generator.Generated generated =
        asked.streams()
            ? guard.stream(
                toBegin,
                deadline.left(),
                asked.isDeadlineSetByHost(),
                relay ->
                    generator.generate(
                        prompt,
                        request,
                        true,
                        piece -> relay.accept(TEXT + piece),
                        piece -> relay.accept(REASONING + piece)),
                marked -> deliver(marked, asked))
            : guard.call(
                toBegin,
                asked.isDeadlineSetByHost(),
                () ->
                    generator.generate(
                        prompt, request, generator.needsStream(request), piece -> {}, piece -> {}));
    Reply reply = bestOf.choose(asked.conversation(), generated.candidates(), deadline);
    CandidateReader chosen = generated.readers().get(reply.chosen());
    return Answer.builder(reply)
        .reasoning(chosen.reasoning())
        .finishReason(chosen.finishReason(generator::isControlToken))
        .usage(prompt.tokenCount(), generated.outputTokens())
        .build();
  }

  private boolean needsLogProbabilities(int candidates) {
    return candidates > 1 && reward.needsLogProbabilities();
  }

  private static void deliver(String marked, ChatRequest asked) {
    (marked.charAt(0) == TEXT ? asked.onText() : asked.onReasoning())
        .ifPresent(consumer -> consumer.accept(marked.substring(1)));
  }

  private Prompt format(Generator generator, Conversation conversation) {
    if (guard.isClosed()) {
      throw new ChatException(ChatException.Reason.CLOSED, name + " is closed.", null);
    }
    return generator.format(conversation);
  }

  /** Ends the replies in progress, and the chat's threads. */
  @Override
  public void close() {
    guard.close();
    bestOf.close();
  }

  /** The options of a chat. Not thread-safe. */
  public static final class Builder {
    private final String name;
    private final Endpoint endpoint;
    private final InferenceClient client;
    private final Tokenizer tokenizer;
    private PromptFormatter formatter = PromptFormatter.chatMl();
    private GenerationParams generation = GenerationParams.defaults();
    private RewardModel reward = RewardModel.meanLogProbability();
    private Duration deadline = DEFAULT_DEADLINE;
    private @Nullable Duration rewardTimeout;
    private int maxConcurrentReplies = 256;
    private int breakerWindow = 10;
    private Duration breakerPause = Duration.ofSeconds(10);

    private Builder(String name, Endpoint endpoint, InferenceClient client, Tokenizer tokenizer) {
      this.name = name;
      this.endpoint = endpoint;
      this.client = client;
      this.tokenizer = tokenizer;
    }

    /**
     * Its stop words count along with those of the generation parameters, and the model's own ends
     * of a turn. Default: ChatML.
     */
    public Builder formatter(PromptFormatter formatter) {
      this.formatter = formatter;
      return this;
    }

    /** Default: {@link GenerationParams#defaults()}. */
    public Builder generation(GenerationParams generation) {
      this.generation = generation;
      return this;
    }

    /** Default: {@link RewardModel#meanLogProbability()}. The chat never closes it. */
    public Builder rewardModel(RewardModel reward) {
      this.reward = reward;
      return this;
    }

    /** The time that a reply may take, scoring included. Default: 12 seconds. */
    public Builder deadline(Duration deadline) {
      this.deadline = Deadline.requirePositive("The deadline", deadline);
      return this;
    }

    /** How long to wait for the reward model, within the deadline. Default: a third of that. */
    public Builder rewardTimeout(Duration timeout) {
      this.rewardTimeout = Deadline.requirePositive("The reward timeout", timeout);
      return this;
    }

    /** The bulkhead: a reply beyond this many in progress is refused at once. Default: 256. */
    public Builder maxConcurrentReplies(int most) {
      this.maxConcurrentReplies = requirePositive("maxConcurrentReplies", most);
      return this;
    }

    /**
     * The circuit breaker opens once half of the latest {@code window} calls have failed or timed
     * out. After the pause it lets one call through, and closes if that succeeds. The reward model
     * has a breaker of its own with the same settings. Default: 10 calls, 10 seconds.
     */
    public Builder breaker(int window, Duration pause) {
      this.breakerWindow = requirePositive("The breaker's window", window);
      this.breakerPause = Deadline.requirePositive("The breaker's pause", pause);
      return this;
    }

    public ModelChat build() {
      return new ModelChat(this);
    }

    private static int requirePositive(String what, int value) {
      if (value < 1) {
        throw new IllegalArgumentException(what + " must be at least 1, but is " + value + ".");
      }
      return value;
    }
  }
}
