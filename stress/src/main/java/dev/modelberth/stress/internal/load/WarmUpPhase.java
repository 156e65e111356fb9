package dev.modelberth.stress.internal.load;

import dev.modelberth.stress.Latencies;
import dev.modelberth.stress.Metric;
import dev.modelberth.stress.Progress;
import dev.modelberth.stress.WarmUp;
import dev.modelberth.stress.internal.statistics.TimeLog;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;

/** Warms a server up: for a number of requests, or until its latency settles. */
public final class WarmUpPhase implements LoadPhase {
  /** Cold requests come in among warm ones, as each replica and batch shape is first used. */
  private static final int WINDOW = 5;

  /** Of the slowest to the fastest. A median would be cold itself when most of the window is. */
  private static final double TOLERANCE = 2;

  /** Jitter this small says nothing, however fast the server is. */
  private static final double NOISE_SECONDS = 0.005;

  private final int limit;
  private final boolean untilSettled;
  private final double[] latest;
  private final TimeLog latencies = new TimeLog();
  private int requests;
  private int failed;
  private int successesInARow;
  private int failuresInARow;
  private boolean stopped;

  public WarmUpPhase(CheckSettings settings) {
    limit = settings.warmUp;
    untilSettled = settings.warmUpUntilSettled;
    // Requests that start together are equally cold, and must not pass for settled.
    Load load = settings.load();
    latest = new double[WINDOW + (load.isClosed() ? (int) load.level() - 1 : 0)];
  }

  @Override
  public synchronized boolean admits(long index, long nanos) {
    return index < limit && !stopped;
  }

  @Override
  public synchronized void record(Sample sample) {
    requests++;
    if (sample.failure() == null) {
      failuresInARow = 0;
      latencies.add(sample.seconds(Metric.LATENCY));
      latest[successesInARow++ % latest.length] = sample.seconds(Metric.LATENCY);
    } else {
      failed++;
      failuresInARow++;
      successesInARow = 0;
    }
    // A server that only fails has settled too, in its way.
    stopped |= untilSettled && (failuresInARow >= latest.length || isSettled());
  }

  @Override
  public synchronized Progress progress() {
    return new Progress("warm-up", requests, limit, "requests");
  }

  public synchronized WarmUp result() {
    boolean settled = isSettled() || (stopped && failed == 0);
    return new WarmUp(requests, failed, Latencies.ofSeconds(latencies.drainSorted()), settled);
  }

  private boolean isSettled() {
    if (successesInARow < latest.length) {
      return false;
    }
    DoubleSummaryStatistics window = Arrays.stream(latest).summaryStatistics();
    return window.getMax() <= TOLERANCE * window.getMin() + NOISE_SECONDS;
  }
}
