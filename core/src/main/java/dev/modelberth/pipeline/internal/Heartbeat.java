package dev.modelberth.pipeline.internal;

import dev.modelberth.internal.base.Threads;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one timer: renews leases, hears cancellations, and stores log lines that are waiting. */
final class Heartbeat implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Heartbeat.class);
  private static final int BEATS_PER_LEASE = 6;

  private final EngineConfig config;
  private final Supplier<List<Execution>> running;
  private final Runnable afterBeat;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread thread = Threads.daemon("heartbeat", this::loop);

  Heartbeat(EngineConfig config, Supplier<List<Execution>> running, Runnable afterBeat) {
    this.config = config;
    this.running = running;
    this.afterBeat = afterBeat;
  }

  void start() {
    thread.start();
  }

  private void loop() {
    try {
      while (!closed.await(config.lease().toNanos() / BEATS_PER_LEASE, TimeUnit.NANOSECONDS)) {
        try {
          beat();
          afterBeat.run();
        } catch (RuntimeException e) {
          LOG.warn("A heartbeat failed", e);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void beat() {
    Map<RunLog, Supervisor> claimed = new LinkedHashMap<>();
    running.get().forEach(turn -> turn.log().ifPresent(log -> claimed.put(log, turn.supervisor())));
    if (claimed.isEmpty()) {
      return;
    }
    long asked = System.nanoTime();
    Map<String, Boolean> held =
        config.journal().renew(claimed.keySet().stream().map(RunLog::lease).toList());
    claimed.forEach(
        (log, supervisor) -> {
          Boolean cancelRequested = held.get(log.lease().runId());
          if (cancelRequested == null) {
            supervisor.suspend(StoppedException.Reason.UNSURE);
          } else {
            supervisor.renewed(log.lease().term(), asked, cancelRequested);
            log.flushIfIdle();
          }
        });
  }

  @Override
  public void close() {
    closed.countDown();
    Threads.join(thread, config.lease());
  }
}
