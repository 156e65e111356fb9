package dev.modelberth.stress;

import dev.modelberth.stress.internal.JsonValues;
import dev.modelberth.stress.internal.Units;
import dev.modelberth.stress.internal.results.Figures;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link StressCheck} measured, and its verdict. Immutable, and under 32 KB as JSON however
 * long the run was. Times cover the requests that succeeded, and nothing here covers the warm-up
 * but {@link #warmUp}.
 */
public final class StressResult {
  final Figures figures;
  private final boolean interrupted;
  private final Verdict verdict;
  private final Map<Target, Verdict> targets;
  private final List<String> warnings;

  StressResult(
      Figures figures,
      boolean interrupted,
      Verdict verdict,
      Map<Target, Verdict> targets,
      List<String> warnings) {
    this.figures = figures;
    this.interrupted = interrupted;
    this.verdict = verdict;
    this.targets = Collections.unmodifiableMap(new LinkedHashMap<>(targets));
    this.warnings = List.copyOf(warnings);
  }

  /** Reads what {@link #toJson} wrote. */
  public static StressResult parse(String json) {
    return StressResultJson.read(json);
  }

  /**
   * The worst of the targets' verdicts. With no target, or no success, a failed request fails it.
   */
  public Verdict verdict() {
    return verdict;
  }

  /** Each target with its own verdict, in the order they were given. */
  public Map<Target, Verdict> targets() {
    return targets;
  }

  /** Whether the run was cut short. Requests that were then in flight are not counted. */
  public boolean interrupted() {
    return interrupted;
  }

  /** Reasons to doubt the figures, such as a client that could not keep up, each a sentence. */
  public List<String> warnings() {
    return warnings;
  }

  /** How many requests were measured, failures included. */
  public long requests() {
    return figures.requests();
  }

  public long failed() {
    return figures.failed();
  }

  /** By cause, the commonest first. */
  public List<Failure> failures() {
    return figures.failures();
  }

  /** From the first request to the last reply, and at least the duration that was asked for. */
  public Duration elapsed() {
    return Units.duration(figures.seconds());
  }

  public Latencies latency() {
    return figures.time(Metric.LATENCY);
  }

  /** The latency of each success, in the order they were sent. Empty if there were over 1,000. */
  public List<Duration> requestLatencies() {
    return figures.latencies();
  }

  /** See {@link Metric#TTFT}. Empty unless replies were streamed. */
  public Latencies ttft() {
    return figures.time(Metric.TTFT);
  }

  /** See {@link Metric#TPOT}. Empty unless replies were streamed. */
  public Latencies tpot() {
    return figures.time(Metric.TPOT);
  }

  /** Successes a second. */
  public double throughput() {
    return figures.rates().throughput();
  }

  /**
   * Successes a second while a fixed concurrency was kept up: without the end of the run, when the
   * last requests drain. Empty under a rate.
   */
  public OptionalDouble steadyThroughput() {
    return JsonValues.optional(figures.rates().steadyThroughput());
  }

  /**
   * Good requests a second. Empty if no {@linkplain StressCheck.Builder#goodWithin limit} says
   * which are.
   */
  public OptionalDouble goodput() {
    return JsonValues.optional(figures.rates().goodput());
  }

  /** Output tokens a second, if the server counted those of every reply. */
  public OptionalDouble tokenThroughput() {
    return JsonValues.optional(figures.rates().tokens());
  }

  /** The share of input tokens that came from the server's prefix cache, if the server says. */
  public OptionalDouble cachedShare() {
    return JsonValues.optional(figures.rates().cachedShare());
  }

  /** The most requests that were in flight at once. */
  public int peakConcurrency() {
    return figures.client().peakConcurrency();
  }

  /** How many requests were in flight on average. Empty if none ended. */
  public OptionalDouble meanConcurrency() {
    return JsonValues.optional(figures.client().meanConcurrency());
  }

  /** How many connections were opened while measuring. Each one's handshake is in a latency. */
  public long connections() {
    return figures.client().connections();
  }

  public WarmUp warmUp() {
    return figures.warmUp();
  }

  /** How many other models shared the server, as the adapters of one base do. */
  public int neighbours() {
    return figures.setup().neighbours();
  }

  /** The seed that repeats this run's generated prompts and Poisson gaps. */
  public long seed() {
    return figures.setup().seed();
  }

  /** One line of versioned JSON: snake_case keys, unrounded seconds, and null for no value. */
  public String toJson() {
    return StressResultJson.write(this);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof StressResult that && toJson().equals(that.toJson());
  }

  @Override
  public int hashCode() {
    return toJson().hashCode();
  }

  @Override
  public String toString() {
    return verdict + " (" + latency() + ")";
  }
}
