package dev.modelberth.stress.internal.results;

import dev.modelberth.stress.Failure;
import dev.modelberth.stress.Latencies;
import dev.modelberth.stress.Metric;
import dev.modelberth.stress.WarmUp;
import dev.modelberth.stress.internal.load.Load;
import dev.modelberth.stress.internal.statistics.Histogram;
import dev.modelberth.stress.internal.statistics.Timeline;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What a run measured, before it is judged. A rate or a share that has no value is NaN. */
public record Figures(
    Setup setup,
    long requests,
    List<Failure> failures,
    double seconds,
    Rates rates,
    Map<Metric, Latencies> times,
    Client client,
    WarmUp warmUp,
    Histogram histogram,
    List<Timeline.Slice> timeline,
    List<Duration> latencies) {

  /** What was asked for. */
  public record Setup(
      String model,
      String url,
      Instant startedAt,
      Load load,
      boolean stream,
      long seed,
      double confidence,
      int neighbours) {}

  /** Each a second, but for the share of input tokens that were cached. */
  public record Rates(
      double throughput,
      double steadyThroughput,
      double goodput,
      double tokens,
      double cachedShare) {}

  /** The load that the client really made. */
  public record Client(
      int peakConcurrency,
      double meanConcurrency,
      long connections,
      double meanDelay,
      double cpuShare) {}

  public long failed() {
    return failures.stream().mapToLong(Failure::count).sum();
  }

  public Latencies time(Metric metric) {
    return Objects.requireNonNull(times.get(metric));
  }
}
