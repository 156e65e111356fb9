package dev.modelberth.fidelity;

import static java.util.Objects.requireNonNull;

import dev.modelberth.fidelity.FidelityResult.Estimate;
import dev.modelberth.format.Conversation;
import dev.modelberth.format.PromptFormatter;
import dev.modelberth.format.Tokenizer;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceClient;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.score.ConversationSet;
import dev.modelberth.stress.Verdict;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Compares a served model with a reference that shares its tokenizer, such as the same model at a
 * higher precision. The reference replies to each conversation with its likeliest tokens, and
 * before each of those both are asked what comes next. Immutable.
 *
 * <pre>{@code
 * FidelityCheck check = FidelityCheck.builder().maxDivergence(0.05).build();
 * FidelityResult result = check.run(candidate, reference, client, tokenizer);
 * }</pre>
 *
 * <p>It passes if the 95% intervals lie within the limits, fails if one lies beyond, and otherwise
 * is inconclusive.
 */
public final class FidelityCheck {
  /** As many as vLLM gives by default. */
  private static final int TOP_TOKENS = 20;

  /** Fewer give an interval that means nothing. */
  private static final int FEWEST_REPLIES = 5;

  private static final RetryConfig RETRIES =
      RetryConfig.custom()
          .maxAttempts(4)
          .intervalFunction(IntervalFunction.ofExponentialBackoff(250, 2))
          .retryOnException(e -> e instanceof InferenceException call && call.isTransient())
          .build();

  private final ConversationSet conversations;
  private final @Nullable PromptFormatter formatter;
  private final int maxInputTokens;
  private final int replies;
  private final int tokensPerReply;
  private final double maxDivergence;
  private final double minAgreement;
  private final Duration timeout;

  private FidelityCheck(Builder builder) {
    conversations =
        builder.conversations != null ? builder.conversations : ConversationSet.builtIn();
    formatter = builder.formatter;
    maxInputTokens = builder.maxInputTokens;
    replies = Math.min(builder.replies, conversations.size());
    tokensPerReply = builder.tokensPerReply;
    maxDivergence = builder.maxDivergence;
    minAgreement = builder.minAgreement;
    timeout = builder.timeout;
    if (replies < FEWEST_REPLIES) {
      throw new IllegalArgumentException(
          "A fidelity check needs replies to at least %d conversations, not %d."
              .formatted(FEWEST_REPLIES, replies));
    }
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Runs the check, one request at a time. A request that fails for a passing reason is tried four
   * times.
   *
   * @throws InferenceException if a server fails, or gives no log-probabilities
   * @throws IllegalArgumentException if the two are one endpoint
   */
  public FidelityResult run(
      Endpoint candidate, Endpoint reference, InferenceClient client, Tokenizer tokenizer)
      throws InterruptedException {
    return run(candidate, reference, client, tokenizer, (done, total) -> {});
  }

  /** As the other {@code run}, and tells how many replies of how many are done. */
  public FidelityResult run(
      Endpoint candidate,
      Endpoint reference,
      InferenceClient client,
      Tokenizer tokenizer,
      BiConsumer<Integer, Integer> progress)
      throws InterruptedException {
    if (candidate.equals(reference.toBuilder().dialect(candidate.dialect()).build())) {
      throw new IllegalArgumentException(candidate + " can't be its own reference.");
    }
    PromptFormatter chosen = formatter != null ? formatter : PromptFormatter.usualFor(tokenizer);
    Comparison comparison = new Comparison(candidate, reference, client, tokenizer);
    Tally tally = new Tally();
    for (int i = 0; i < replies; i++) {
      // Spread over the set, whose neighbours are alike.
      Conversation conversation =
          conversations.get((int) ((long) i * conversations.size() / replies));
      tally.add(
          comparison.along(chosen.format(conversation, tokenizer, maxInputTokens).tokenIds()));
      progress.accept(i + 1, replies);
    }
    Estimate divergence = tally.divergence();
    Estimate agreement = tally.agreement();
    return new FidelityResult(
        judge(divergence, agreement),
        reference.model(),
        replies,
        tally.tokens(),
        divergence,
        agreement);
  }

  private Verdict judge(Estimate divergence, Estimate agreement) {
    List<Verdict> verdicts = new ArrayList<>();
    verdicts.add(
        judge(
            "KL divergence",
            divergence,
            "at most",
            maxDivergence,
            divergence.upper() <= maxDivergence,
            divergence.lower() > maxDivergence));
    if (minAgreement > 0) {
      verdicts.add(
          judge(
              "Agreement",
              agreement,
              "at least",
              minAgreement,
              agreement.lower() >= minAgreement,
              agreement.upper() < minAgreement));
    }
    return Verdict.allOf(verdicts);
  }

  private static Verdict judge(
      String name, Estimate found, String bound, double limit, boolean met, boolean missed) {
    String reason =
        String.format(
            Locale.ROOT,
            "%s must be %s %s, and is between %.4f and %.4f.",
            name,
            bound,
            BigDecimal.valueOf(limit).stripTrailingZeros().toPlainString(),
            found.lower(),
            found.upper());
    if (met) {
      return Verdict.pass(reason);
    }
    return missed
        ? Verdict.fail(reason)
        : Verdict.inconclusive(reason + " More replies would tell.");
  }

  /** The settings that shape its result. */
  @Override
  public String toString() {
    return "%d replies of up to %d tokens to %s, KL divergence at most %s%s"
        .formatted(
            replies,
            tokensPerReply,
            conversations,
            maxDivergence,
            minAgreement > 0 ? ", agreement at least " + minAgreement : "");
  }

  /** Two servers, asked the same. */
  private final class Comparison {
    private final Endpoint candidate;
    private final Endpoint reference;
    private final InferenceClient client;
    private final Tokenizer tokenizer;
    private final Set<Integer> ends = new HashSet<>();
    private final Retry retry = Retry.of("fidelity", RETRIES);

    Comparison(
        Endpoint candidate, Endpoint reference, InferenceClient client, Tokenizer tokenizer) {
      this.candidate = candidate;
      this.reference = reference;
      this.client = client;
      this.tokenizer = tokenizer;
      tokenizer
          .endOfTurnTokens()
          .forEach(token -> tokenizer.controlTokenId(token).ifPresent(ends::add));
    }

    /** Follows the reference's reply, up to and with the token that ends it. */
    Tally.Compared along(int[] prompt) throws InterruptedException {
      int[] ids = prompt;
      double divergence = 0;
      int agreed = 0;
      do {
        Prediction expected = ask(reference, ids);
        Prediction actual = ask(candidate, ids);
        divergence += expected.divergenceOf(actual);
        agreed += expected.first() == actual.first() ? 1 : 0;
        ids = Arrays.copyOf(ids, ids.length + 1);
        ids[ids.length - 1] = expected.first();
      } while (ids.length - prompt.length < tokensPerReply && !ends.contains(ids[ids.length - 1]));
      return new Tally.Compared(ids.length - prompt.length, divergence, agreed);
    }

    private Prediction ask(Endpoint endpoint, int[] ids) throws InterruptedException {
      try {
        return Prediction.of(
            retry.executeSupplier(() -> client.nextTokens(endpoint, ids, TOP_TOKENS, timeout)),
            tokenizer,
            endpoint);
      } catch (InferenceException e) {
        if (Thread.interrupted()) {
          throw new InterruptedException("The fidelity check was interrupted.");
        }
        throw e;
      }
    }
  }

  /** Builds a {@link FidelityCheck}. */
  public static final class Builder {
    private @Nullable ConversationSet conversations;
    private @Nullable PromptFormatter formatter;
    private int maxInputTokens = 1024;
    private int replies = 32;
    private int tokensPerReply = 16;
    private double maxDivergence = 0.1;
    private double minAgreement;
    private Duration timeout = Duration.ofMinutes(2);

    private Builder() {}

    /** Chats that the model was not calibrated on. Default: {@link ConversationSet#builtIn}. */
    public Builder conversations(ConversationSet conversations) {
      this.conversations = requireNonNull(conversations);
      return this;
    }

    /** Default: {@link PromptFormatter#usualFor}. */
    public Builder formatter(PromptFormatter formatter) {
      this.formatter = requireNonNull(formatter);
      return this;
    }

    /** The budget that each conversation is cut to. Default: 1,024. */
    public Builder maxInputTokens(int maxInputTokens) {
      this.maxInputTokens = positive("maxInputTokens", maxInputTokens);
      return this;
    }

    /**
     * How many conversations to reply to, if the set has so many. At least 5; the default is 32.
     */
    public Builder replies(int replies) {
      this.replies = replies;
      return this;
    }

    /** The most tokens to compare in a reply. Each costs both servers a request. Default: 16. */
    public Builder tokensPerReply(int tokens) {
      this.tokensPerReply = positive("tokensPerReply", tokens);
      return this;
    }

    /** The most KL divergence that passes, in nats a token. Default: 0.1. */
    public Builder maxDivergence(double nats) {
      if (!(nats > 0 && Double.isFinite(nats))) {
        throw new IllegalArgumentException(
            "The limit on KL divergence must be above 0, but is " + nats + ".");
      }
      this.maxDivergence = nats;
      return this;
    }

    /** The least share of first choices, from 0 to below 1, that must agree. Default: 0. */
    public Builder minAgreement(double share) {
      if (!(share >= 0 && share < 1)) {
        throw new IllegalArgumentException(
            "The least agreement is from 0 to below 1, but is " + share + ".");
      }
      this.minAgreement = share;
      return this;
    }

    /** For each request. Default: 2 minutes. */
    public Builder timeout(Duration timeout) {
      if (timeout.toMillis() < 1) {
        throw new IllegalArgumentException(
            "The timeout must be at least 1 ms, but is " + timeout + ".");
      }
      this.timeout = timeout;
      return this;
    }

    public FidelityCheck build() {
      return new FidelityCheck(this);
    }

    private static int positive(String option, int value) {
      if (value < 1) {
        throw new IllegalArgumentException(option + " must be at least 1, but is " + value + ".");
      }
      return value;
    }
  }
}
