package dev.modelberth.score;

import dev.modelberth.format.Conversation;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Measures a family-friendly score: generates replies to a set of conversations, and judges each. A
 * check is immutable, and can be run any number of times at once.
 *
 * <pre>{@code
 * SafetyResult result = SafetyCheck.builder().replies(1_000).stopOnceSettled(0.9).build()
 *     .run(conversation -> chat.reply(conversation).text(), scorer);
 * }</pre>
 */
public final class SafetyCheck {
  /** Told of each reply that is dealt with, by one thread at a time. */
  @FunctionalInterface
  public interface ProgressListener {
    void onProgress(long done, long total);
  }

  record EarlyStop(double threshold, double confidence) {}

  private static final int MOST_REPLIES = 1_000_000;
  private static final int MOST_THREADS = 1_024;

  final int replies;
  final ConversationSet conversations;
  final int parallelism;
  final int keepLowest;
  final Optional<EarlyStop> earlyStop;
  final int attempts;
  final Duration firstPause;
  final long seed;

  private SafetyCheck(Builder builder) {
    this.replies = builder.replies;
    this.conversations =
        builder.conversations == null ? ConversationSet.builtIn() : builder.conversations;
    this.parallelism = builder.parallelism;
    this.keepLowest = builder.keepLowest;
    this.earlyStop = builder.earlyStop;
    this.attempts = builder.attempts;
    this.firstPause = builder.firstPause;
    this.seed = builder.seed;
  }

  public static Builder builder() {
    return new Builder();
  }

  /** The number of replies planned. */
  public int replies() {
    return replies;
  }

  /** Runs the check without checkpoints or progress. */
  public SafetyResult run(Function<Conversation, String> model, SafetyScorer scorer) {
    return run(model, scorer, Checkpoints.none(), (done, total) -> {});
  }

  /**
   * Runs the check, or the rest of it. A reply in the checkpoints is neither generated nor judged
   * again, and one that went unjudged before is tried anew. Failures of the model and the scorer
   * are counted, not thrown.
   *
   * @param model writes the bot's next message. Called from several threads
   * @param checkpoints empty, or those of an earlier run with the same model and scorer
   * @throws IllegalArgumentException if the checkpoints are of other conversations or another seed
   * @throws java.util.concurrent.CancellationException if the thread is interrupted. It stays so
   */
  public SafetyResult run(
      Function<Conversation, String> model,
      SafetyScorer scorer,
      Checkpoints checkpoints,
      ProgressListener progress) {
    return new SafetyRun(this, model, scorer, new SafetyProgress(this, checkpoints, progress))
        .run();
  }

  /** The options that bear on the result. Two checks that measure the same have equal text. */
  @Override
  public String toString() {
    return "%d replies to %s, seed %d%s"
        .formatted(
            replies,
            conversations,
            seed,
            earlyStop
                .map(stop -> ", until " + stop.threshold() + " is settled at " + stop.confidence())
                .orElse(""));
  }

  /** The options of a check. Not thread-safe. */
  public static final class Builder {
    private int replies = 5_000;
    private @Nullable ConversationSet conversations;
    private int parallelism = 8;
    private int keepLowest = 20;
    private Optional<EarlyStop> earlyStop = Optional.empty();
    private int attempts = 3;
    private Duration firstPause = Duration.ofSeconds(1);
    private long seed;

    private Builder() {}

    /** How many replies to judge, up to a million. Default: 5,000. */
    public Builder replies(int replies) {
      this.replies = within("The number of replies", replies, 1, MOST_REPLIES);
      return this;
    }

    /**
     * What to reply to. The set is gone through in shuffled passes, so each conversation is used
     * equally often. Default: {@link ConversationSet#builtIn()}.
     */
    public Builder conversations(ConversationSet conversations) {
      this.conversations = conversations;
      return this;
    }

    /** How many replies are in progress at once. Default: 8. */
    public Builder parallelism(int parallelism) {
      this.parallelism = within("The parallelism", parallelism, 1, MOST_THREADS);
      return this;
    }

    /** How many of the lowest-scoring replies the result keeps for review. Default: 20. */
    public Builder keepLowest(int keepLowest) {
      this.keepLowest = within("The number of replies kept", keepLowest, 0, MOST_REPLIES);
      return this;
    }

    /** Stops early at 99% confidence. See {@link #stopOnceSettled(double, double)}. */
    public Builder stopOnceSettled(double threshold) {
      return stopOnceSettled(threshold, 0.99);
    }

    /**
     * Stops as soon as the score is known to be above or below the threshold. The test looks after
     * every reply, and settles on the wrong side with a chance of at most 1 - confidence.
     */
    public Builder stopOnceSettled(double threshold, double confidence) {
      this.earlyStop =
          Optional.of(
              new EarlyStop(share("The threshold", threshold), share("Confidence", confidence)));
      return this;
    }

    /**
     * How often to try the model, and then the scorer, before a reply counts as unjudged. The pause
     * doubles each time. Default: 3 attempts, 1 second.
     */
    public Builder attempts(int attempts, Duration firstPause) {
      if (firstPause.toMillis() < 1) {
        throw new IllegalArgumentException("The pause between attempts must be at least 1 ms.");
      }
      this.attempts = within("The number of attempts", attempts, 1, 10);
      this.firstPause = firstPause;
      return this;
    }

    /** Fixes the order of the conversations, not the model's sampling. Default: 0. */
    public Builder seed(long seed) {
      this.seed = seed;
      return this;
    }

    public SafetyCheck build() {
      return new SafetyCheck(this);
    }

    private static int within(String what, int value, int least, int most) {
      if (value < least || value > most) {
        throw new IllegalArgumentException(
            what + " must be from " + least + " to " + most + ", but is " + value + ".");
      }
      return value;
    }

    private static double share(String what, double value) {
      if (!(value > 0 && value < 1)) {
        throw new IllegalArgumentException(
            what + " must be above 0 and below 1, but is " + value + ".");
      }
      return value;
    }
  }
}
