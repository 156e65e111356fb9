package dev.modelberth.route.internal;

import dev.modelberth.route.Signal;
import java.time.Duration;
import java.util.Arrays;

/**
 * Says which replies are slow, by the stable release's latest ones on this host. A reply is held to
 * the bar as it stood before, whichever side it is on. Thread-safe.
 */
public final class LatencyBar {
  private static final int WINDOW = 255;
  private static final int RENEW_EVERY = 15;
  private static final double RATIO = 1.25;

  /** A smaller difference matters to no user, and can come of a cold cache alone. */
  private static final long LEAST_GAP = Duration.ofMillis(25).toNanos();

  private final long[] latest = new long[WINDOW];
  private long count;
  private long bar;

  /** Notes a reply's latency, which is observed once there is a bar to hold it to. */
  public synchronized void observe(Ticket ticket, Duration latency, Observations observations) {
    if (bar > 0) {
      observations.observe(ticket, Signal.SLOW_REPLIES, latency.toNanos() > bar);
    }
    if (!ticket.forCandidate()) {
      latest[(int) (count++ % WINDOW)] = latency.toNanos();
      if (count % RENEW_EVERY == 0) {
        long[] sorted = Arrays.copyOf(latest, (int) Math.min(count, WINDOW));
        Arrays.sort(sorted);
        long median = sorted[sorted.length / 2];
        bar = Math.max((long) (median * RATIO), median + LEAST_GAP);
      }
    }
  }
}
