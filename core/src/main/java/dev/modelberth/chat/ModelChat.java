package dev.modelberth.chat;

import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Completion;
import dev.modelberth.inference.CompletionRequest;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.Input;
import dev.modelberth.score.Candidate;
import dev.modelberth.score.RewardModel;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Replies from one model: formats the conversation, generates N candidates in one request, cuts
 * each at its earliest stop word, and returns the one that the reward model scores highest.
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

  /** The limit of OpenAI's API, and by default of vLLM. */
  private static final int MOST_STOP_STRINGS = 4;

  private final String name;
  private final Endpoint endpoint;
  private final InferenceClient client;
  private final Tokenizer tokenizer;
  private final PromptFormatter formatter;
  private final GenerationParams generation;
  private final StopWords stopWords;
  private final List<Integer> stopTokenIds;
  private final boolean logProbabilities;
  private final Duration deadline;
  private final CallGuard guard;
  private final BestOf bestOf;

  private ModelChat(Builder builder) {
    this.name = builder.name;
    this.endpoint = builder.endpoint;
    this.client = builder.client;
    this.tokenizer = builder.tokenizer;
    this.formatter = builder.formatter;
    this.stopWords =
        new StopWords(
            Stream.concat(builder.generation.stopWords().stream(), formatter.stopWords().stream())
                .toList());
    // vLLM takes control tokens out of the text before it looks for stop words.
    this.stopTokenIds =
        stopWords.words().stream()
            .flatMap(word -> tokenizer.controlTokenId(word).stream().boxed())
            .toList();
    this.generation = asServed(builder.generation);
    this.logProbabilities = generation.bestOf() > 1 && builder.reward.needsLogProbabilities();
    this.deadline = builder.deadline;
    CallGuard.Limits limits =
        new CallGuard.Limits(
            builder.maxConcurrentReplies, builder.breakerWindow, builder.breakerPause);
    this.guard = new CallGuard(name, limits);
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

  /** What {@link #reply} would send to the server, for a load test that must send the same. */
  public CompletionRequest request(Conversation conversation) {
    return replyRequest(conversation, deadline);
  }

  @Override
  public Reply reply(Conversation conversation, Duration allowed) {
    Deadline deadline = new Deadline(allowed);
    CompletionRequest request = replyRequest(conversation, allowed);
    Completion completion = guard.call(deadline.left(), () -> client.complete(endpoint, request));
    List<Candidate> candidates = completion.candidates().stream().map(this::cut).toList();
    return bestOf.choose(conversation, candidates, deadline);
  }

  @Override
  public Reply stream(Conversation conversation, Duration allowed, Consumer<String> pieces) {
    Deadline deadline = new Deadline(allowed);
    CompletionRequest request = request(conversation, allowed).build();
    Candidate only = guard.stream(deadline.left(), relay -> generate(request, relay), pieces);
    return Reply.of(name, only, deadline.elapsed());
  }

  private Candidate generate(CompletionRequest request, Consumer<String> pieces) {
    StopWordFilter holdBack = new StopWordFilter(stopWords, pieces);
    Completion completion = client.stream(endpoint, request, holdBack::accept);
    holdBack.finish();
    return cut(completion.candidates().get(0));
  }

  /**
   * The parameters in a form that the server takes, for the same reply. Stop words that it is not
   * sent still cut the text here.
   */
  private GenerationParams asServed(GenerationParams wanted) {
    GenerationParams.Builder served = wanted.toBuilder().stopWords(stopWords.words());
    if (endpoint.dialect() == Dialect.LLAMA_CPP) {
      return served.build();
    }
    if (wanted.temperature() == 0) {
      served.bestOf(1); // All would be the same, so vLLM refuses to make several.
    }
    // Control tokens come last, since their ids stop a reply too.
    Comparator<String> textFirst =
        Comparator.comparing(word -> tokenizer.controlTokenId(word).isPresent());
    return served
        .stopWords(stopWords.words().stream().sorted(textFirst).limit(MOST_STOP_STRINGS).toList())
        .build();
  }

  private CompletionRequest replyRequest(Conversation conversation, Duration allowed) {
    return request(conversation, allowed).logProbabilities(logProbabilities).build();
  }

  private CompletionRequest.Builder request(Conversation conversation, Duration allowed) {
    if (guard.isClosed()) {
      throw new ChatException(ChatException.Reason.CLOSED, name + " is closed.", null);
    }
    int[] ids = formatter.format(conversation, tokenizer, generation.maxInputTokens()).tokenIds();
    return CompletionRequest.builder(Input.tokens(ids))
        .generation(generation)
        .stopTokenIds(stopTokenIds)
        .timeout(allowed.plus(CLIENT_SLACK));
  }

  private Candidate cut(Completion.Candidate generated) {
    String text = stopWords.cut(generated.text());
    boolean truncated =
        generated.finishReason().equals("length") && text.equals(generated.text().strip());
    return new Candidate(text, generated.meanLogProbability(), truncated);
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

    /** Its stop words count along with those of the generation parameters. Default: ChatML. */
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
