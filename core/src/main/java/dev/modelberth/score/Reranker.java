package dev.modelberth.score;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import java.time.Duration;
import java.util.List;

/**
 * A reward model behind {@code /v1/rerank}, as vLLM, llama-server and KServe serve it. The
 * conversation is the query and the candidates are the documents. A reward is the relevance score,
 * on whatever scale the model uses.
 */
public final class Reranker implements RewardModel, AutoCloseable {
  private final ScoringServer server;
  private final PromptFormatter formatter;
  private final int maxInputTokens;

  private Reranker(Builder builder) {
    this.server = new ScoringServer(builder.endpoint, builder.credentials, builder.timeout);
    this.formatter = builder.formatter;
    this.maxInputTokens = builder.maxInputTokens;
  }

  public static Builder builder(Endpoint endpoint) {
    return new Builder(endpoint);
  }

  @Override
  public List<Double> score(Conversation conversation, List<Candidate> candidates) {
    ObjectNode request =
        server
            .request()
            .put("query", EstimatedTokens.format(conversation, formatter, maxInputTokens))
            .put("top_n", candidates.size());
    candidates.stream()
        .map(candidate -> ControlTokenEscaping.defuse(candidate.text()))
        .forEach(request.putArray("documents")::add);
    return server.post("/v1/rerank", request, "results", candidates.size()).stream()
        .map(result -> ScoringServer.number(result.path("relevance_score")))
        .toList();
  }

  /** Cancels the calls in progress and closes the connections. */
  @Override
  public void close() {
    server.close();
  }

  /** The options of a reranker. Not thread-safe. */
  public static final class Builder {
    private final Endpoint endpoint;
    private PromptFormatter formatter = PromptFormatter.history();
    private int maxInputTokens = 256;
    private Credentials credentials = Credentials.environment();
    private Duration timeout = Duration.ofSeconds(30);

    private Builder(Endpoint endpoint) {
      this.endpoint = endpoint;
    }

    /** Formats the query. Default: {@link PromptFormatter#history()}. */
    public Builder formatter(PromptFormatter formatter) {
      this.formatter = formatter;
      return this;
    }

    /** The budget of the query, in which three bytes count as a token. Default: 256. */
    public Builder maxInputTokens(int tokens) {
      if (tokens < 1) {
        throw new IllegalArgumentException("A query needs at least 1 token, not " + tokens + ".");
      }
      this.maxInputTokens = tokens;
      return this;
    }

    /** Where the endpoint's credential is found. Default: environment variables. */
    public Builder credentials(Credentials credentials) {
      this.credentials = credentials;
      return this;
    }

    /** For each request. Default: 30 seconds. */
    public Builder timeout(Duration timeout) {
      this.timeout = timeout;
      return this;
    }

    public Reranker build() {
      return new Reranker(this);
    }
  }
}
