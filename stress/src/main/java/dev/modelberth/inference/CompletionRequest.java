package dev.modelberth.inference;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;

/** One call to a model. Immutable, and tied to no endpoint. */
public final class CompletionRequest {
  private final Input input;
  private final GenerationParams generation;
  private final List<Integer> stopTokenIds;
  private final List<String> keptTokens;
  private final boolean logProbabilities;
  private final OptionalInt seed;
  private final Duration timeout;

  private CompletionRequest(Builder builder) {
    input = builder.input;
    generation = builder.generation;
    stopTokenIds = builder.stopTokenIds;
    keptTokens = builder.keptTokens;
    logProbabilities = builder.logProbabilities;
    seed = builder.seed;
    timeout = builder.timeout;
  }

  public static Builder builder(Input input) {
    return new Builder(input);
  }

  public Input input() {
    return input;
  }

  public GenerationParams generation() {
    return generation;
  }

  public List<Integer> stopTokenIds() {
    return stopTokenIds;
  }

  public List<String> keptTokens() {
    return keptTokens;
  }

  public boolean logProbabilities() {
    return logProbabilities;
  }

  public OptionalInt seed() {
    return seed;
  }

  public Duration timeout() {
    return timeout;
  }

  /** Builds a {@link CompletionRequest}. */
  public static final class Builder {
    private final Input input;
    private GenerationParams generation = GenerationParams.defaults();
    private List<Integer> stopTokenIds = List.of();
    private List<String> keptTokens = List.of();
    private boolean logProbabilities;
    private OptionalInt seed = OptionalInt.empty();
    private Duration timeout = Duration.ofSeconds(60);

    private Builder(Input input) {
      this.input = Objects.requireNonNull(input);
    }

    /** Sets the sampling, the stop words and, as {@code bestOf}, the number of candidates. */
    public Builder generation(GenerationParams generation) {
      this.generation = Objects.requireNonNull(generation);
      return this;
    }

    /**
     * Gives the ids of those stop words that are control tokens. vLLM strips such tokens before it
     * looks for words, and stops on their ids. llama-server needs only the words.
     */
    public Builder stopTokenIds(Collection<Integer> ids) {
      stopTokenIds = List.copyOf(ids);
      return this;
    }

    /**
     * Names control tokens that must stay in the text, such as {@code </think>}. Servers drop the
     * others, but vLLM can keep only all or none.
     */
    public Builder keptTokens(Collection<String> tokens) {
      keptTokens = List.copyOf(tokens);
      return this;
    }

    /** Asks for each candidate's mean log-probability, which costs the server some time. */
    public Builder logProbabilities(boolean wanted) {
      logProbabilities = wanted;
      return this;
    }

    /** Makes sampling repeatable, as far as the server can. */
    public Builder seed(int seed) {
      this.seed = OptionalInt.of(seed);
      return this;
    }

    /** Limits the whole call, from connecting to the last byte. The default is 60 seconds. */
    public Builder timeout(Duration timeout) {
      if (timeout.isNegative() || timeout.isZero()) {
        throw new IllegalArgumentException("A timeout must be above zero, not " + timeout + ".");
      }
      this.timeout = timeout;
      return this;
    }

    public CompletionRequest build() {
      return new CompletionRequest(this);
    }
  }
}
