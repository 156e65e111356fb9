package dev.modelberth.stress;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What a run measured, before it is judged. A rate or a share that has no value is NaN. */
record Figures(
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
  record Setup(
      String model,
      String url,
      Instant startedAt,
      Load load,
      boolean stream,
      long seed,
      double confidence) {}

  /** Each a second, but for the share of input tokens that were cached. */
  record Rates(
      double throughput,
      double steadyThroughput,
      double goodput,
      double tokens,
      double cachedShare) {}

  /** The load that the client really made. */
  record Client(
      int peakConcurrency,
      double meanConcurrency,
      long connections,
      double meanDelay,
      double cpuShare) {}

  long failed() {
    return failures.stream().mapToLong(Failure::count).sum();
  }

  Latencies time(Metric metric) {
    return Objects.requireNonNull(times.get(metric));
  }
}
