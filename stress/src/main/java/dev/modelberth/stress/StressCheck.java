package dev.modelberth.stress;

import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.GenerationParams;
import dev.modelberth.inference.Input;
import dev.modelberth.stress.internal.Checks;
import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.load.CheckSettings;
import dev.modelberth.stress.internal.load.Load;
import dev.modelberth.stress.internal.load.RequestSender;
import dev.modelberth.stress.internal.statistics.Confidence;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/**
 * Puts load on an endpoint, measures it and judges it against targets.
 *
 * <pre>{@code
 * StressResult result =
 *     StressCheck.builder().requests(200).concurrency(8).require(P90, Duration.ofSeconds(3))
 *         .build()
 *         .run(Endpoint.of("http://localhost:8000", "my-model"));
 * }</pre>
 *
 * <p>A check is immutable, and may run any number of times, also at once. A run sends exactly its
 * warm-up and its requests, each once, on threads and connections that end with it.
 */
public final class StressCheck {
  final CheckSettings settings;

  private StressCheck(CheckSettings settings) {
    this.settings = settings;
  }

  /** Starts from 30 generated prompts, one at a time, with no warm-up and no target. */
  public static Builder builder() {
    return new Builder(new CheckSettings());
  }

  public Builder toBuilder() {
    return new Builder(settings.copy());
  }

  /**
   * Runs the check and waits for it. A request that fails is a figure in the result, not an
   * exception. An exception from the host's prompts ends the run and is rethrown.
   *
   * <p>An interrupt cancels the requests in flight. What was measured until then is returned as
   * {@link StressResult#interrupted}, which never passes, and the thread stays interrupted.
   *
   * @throws IllegalArgumentException if the endpoint's credential is not set
   */
  public StressResult run(Endpoint endpoint) {
    try (RequestSender sender = RequestSender.open(settings, endpoint)) {
      return new CheckRun(settings, sender).run();
    }
  }

  /** The load and the targets, in words. */
  @Override
  public String toString() {
    String length =
        settings.duration == null
            ? Units.count(settings.maxRequests(), "request")
            : Units.time(settings.duration);
    return length
        + ", "
        + settings.load()
        + (settings.targets.isEmpty() ? "" : ", requiring " + settings.targets);
  }

  /**
   * Builds a {@link StressCheck}. A bad value is refused at once, and a conflict by {@link #build}.
   */
  public static final class Builder {
    private final CheckSettings settings;

    private Builder(CheckSettings settings) {
      this.settings = settings;
    }

    /** Measures this many requests, up to 100 million. The rival of {@link #duration}. */
    public Builder requests(int requests) {
      settings.requests =
          Checks.within("The number of requests", requests, 1, CheckSettings.MAX_REQUESTS);
      return this;
    }

    /** Starts requests for this long, then waits for those in flight. */
    public Builder duration(Duration duration) {
      settings.duration = Checks.positive("A duration", duration);
      return this;
    }

    /** Keeps this many requests in flight, up to 10,000. The rival of {@link #rate}. */
    public Builder concurrency(int concurrency) {
      settings.concurrency = Load.concurrency(concurrency);
      return this;
    }

    /**
     * Sends requests at even gaps, however the server keeps up. Times run from when a request was
     * due, so a pause on either side can't hide.
     */
    public Builder rate(double perSecond) {
      settings.rate = Load.rate(Load.Kind.CONSTANT_RATE, perSecond);
      return this;
    }

    /** As {@link #rate}, but at random times, as independent users arrive. */
    public Builder poissonRate(double perSecond) {
      settings.rate = Load.rate(Load.Kind.POISSON_RATE, perSecond);
      return this;
    }

    /**
     * Limits the requests in flight under a rate, each of which takes a thread. One that comes due
     * beyond the limit fails as unsent. The default is 1,000.
     */
    public Builder maxInFlight(int requests) {
      settings.maxInFlight =
          Checks.within("The limit of requests in flight", requests, 1, Load.MAX_CONCURRENCY);
      return this;
    }

    /** First sends this many requests under the same load. Replaces any other warm-up. */
    public Builder warmUp(int requests) {
      settings.warmUp =
          Checks.within("The number of warm-up requests", requests, 0, CheckSettings.MAX_REQUESTS);
      settings.warmUpUntilSettled = false;
      return this;
    }

    /**
     * First sends requests until latency settles, or {@code atMost} of them. It has settled when
     * none of the last five (one more for each further request in flight) took over twice as long
     * as the fastest of them. Replaces any other warm-up.
     */
    public Builder warmUpUntilSettled(int atMost) {
      warmUp(atMost);
      settings.warmUpUntilSettled = atMost > 0;
      return this;
    }

    public Builder protocol(Protocol protocol) {
      settings.protocol = protocol.kind;
      settings.predictBody = protocol.body;
      return this;
    }

    /** Streams the replies, which adds {@link Metric#TTFT} and {@link Metric#TPOT}. */
    public Builder stream(boolean stream) {
      settings.stream = stream;
      return this;
    }

    /**
     * Takes prompts from the host, as text, token ids or messages. The function gets 0, 1, 2 and so
     * on, warm-up first, and is called from several threads at once, outside the timed part of a
     * request.
     */
    public Builder inputs(IntFunction<Input> prompts) {
      settings.prompts = Objects.requireNonNull(prompts);
      return this;
    }

    /** As {@link #inputs}, for texts. */
    public Builder prompts(IntFunction<String> prompts) {
      return inputs(index -> Input.text(prompts.apply(index)));
    }

    /**
     * Fixes the generated prompts and the Poisson gaps. By default each run draws a seed and
     * reports it, because a server that has seen the prompts answers them from its cache.
     */
    public Builder seed(long seed) {
      settings.seed = seed;
      return this;
    }

    /**
     * Sets about how long a generated prompt is, and the most that a reply is: 128 and 64 by
     * default.
     */
    public Builder tokens(int input, int output) {
      settings.generation =
          settings.generation.toBuilder()
              .maxInputTokens(Checks.within("The number of input tokens", input, 1, 10_000_000))
              .maxOutputTokens(output)
              .build();
      return this;
    }

    /**
     * Sends these parameters with each request, for {@code bestOf} candidates. They replace {@link
     * #tokens}. Without them, sampling is left to the server.
     */
    public Builder generation(GenerationParams generation) {
      settings.generation = Objects.requireNonNull(generation);
      settings.sampling = true;
      return this;
    }

    /** Gives vLLM the ids of those stop words that are control tokens. */
    public Builder stopTokenIds(Collection<Integer> ids) {
      settings.stopTokenIds = List.copyOf(ids);
      return this;
    }

    /** Asks for log-probabilities, as a chat that ranks its candidates by them does. */
    public Builder logProbabilities(boolean wanted) {
      settings.logProbabilities = wanted;
      return this;
    }

    /** Has vLLM or llama-server generate every reply to its full length. */
    public Builder ignoreEos(boolean ignoreEos) {
      settings.ignoreEos = ignoreEos;
      return this;
    }

    /** Fails a request that takes longer. The default is 60 seconds. */
    public Builder timeout(Duration timeout) {
      settings.timeout = Checks.positive("A timeout", timeout);
      return this;
    }

    /**
     * Fails a stream that has begun its text and then sends none for this long. Pings don't count.
     */
    public Builder stallTimeout(Duration timeout) {
      settings.stallTimeout = Checks.positive("A stall timeout", timeout);
      return this;
    }

    /** Cuts off and fails a longer reply. The default is 16 MiB. One event may hold 1 MiB. */
    public Builder maxReplyBytes(int bytes) {
      settings.maxReplyBytes =
          Checks.within("The limit of a reply's size", bytes, 1, Integer.MAX_VALUE);
      return this;
    }

    /** Says where the endpoint's credential is. The default is the environment. */
    public Builder credentials(Credentials credentials) {
      settings.credentials = Objects.requireNonNull(credentials);
      return this;
    }

    /** Adds a target on a percentile of latency. */
    public Builder require(Percentile percentile, Duration atMost) {
      return require(Target.percentile(Metric.LATENCY, percentile, atMost));
    }

    /** Adds a target. A check with no target fails if any request fails. */
    public Builder require(Target target) {
      settings.targets.add(Objects.requireNonNull(target));
      return this;
    }

    /**
     * Judges targets on confidence bounds at this level, such as 0.95. A target between the bounds,
     * or too few samples, is then inconclusive. By default targets are judged on the estimate.
     */
    public Builder confidence(double level) {
      settings.confidence = new Confidence(level);
      return this;
    }

    /**
     * Adds a limit that a request must keep to count for goodput. If there is none, the loosest
     * target on each time is its limit.
     */
    public Builder goodWithin(Metric metric, Duration limit) {
      settings.goodWithin.put(
          metric, Units.seconds(Checks.positive("A good request's limit", limit)));
      return this;
    }

    /** Notes in the result how many other models share the server. Default: none. */
    public Builder neighbours(int count) {
      settings.neighbours = Checks.within("The number of neighbours", count, 0, Integer.MAX_VALUE);
      return this;
    }

    /**
     * Reports progress on the thread that called {@code run}, up to ten times a second. An
     * exception from the listener is logged, and the run goes on.
     */
    public Builder progress(Consumer<Progress> listener) {
      settings.listener = Objects.requireNonNull(listener);
      return this;
    }

    /**
     * Checks the options together.
     *
     * @throws IllegalArgumentException naming every conflict among them
     */
    public StressCheck build() {
      List<String> conflicts = TargetJudge.conflicts(settings);
      if (!conflicts.isEmpty()) {
        throw new IllegalArgumentException(String.join(" ", conflicts));
      }
      return new StressCheck(settings.copy());
    }
  }
}
