package dev.modelberth.stress.internal.load;

import dev.modelberth.stress.Progress;
import dev.modelberth.stress.StressCheck;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Starts the requests of one phase at the right times. The calling thread only watches. */
public final class LoadDriver {
  private static final long PROGRESS_MILLIS = 100;

  private final CheckSettings settings;
  private final RequestSender sender;
  private final LoadPhase phase;
  private final AtomicLong nextIndex = new AtomicLong();
  private final AtomicInteger inFlight = new AtomicInteger();
  private final AtomicInteger peakInFlight = new AtomicInteger();
  private volatile long beganAt;
  private @Nullable Progress reported;

  public LoadDriver(CheckSettings settings, RequestSender sender, LoadPhase phase) {
    this.settings = settings;
    this.sender = sender;
    this.phase = phase;
  }

  /** Returns false, with the thread still interrupted, if an interrupt ended the phase. */
  public boolean drive() {
    try (LoadThreads crew = new LoadThreads()) {
      if (Thread.currentThread().isInterrupted()) {
        return false;
      }
      report();
      crew.start(
          () -> {
            if (settings.load().isClosed()) {
              keepInFlight(crew);
            } else {
              sendOnSchedule(crew);
            }
            crew.finish();
          });
      while (!crew.awaitEnd(PROGRESS_MILLIS)) {
        report();
      }
      report();
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  public int peakInFlight() {
    return peakInFlight.get();
  }

  /** Every thread has its first body ready before the clock starts. */
  private void keepInFlight(LoadThreads crew) throws InterruptedException {
    int threads = 0;
    while (threads < settings.load().level() && phase.admits(threads, 0)) {
      threads++;
    }
    nextIndex.set(threads);
    CountDownLatch ready = new CountDownLatch(threads);
    CountDownLatch go = new CountDownLatch(1);
    for (int i = 0; i < threads; i++) {
      crew.start(
          () -> {
            byte[] first = sender.prepare();
            ready.countDown();
            go.await();
            sendInTurn(first);
          });
    }
    ready.await();
    begin();
    go.countDown();
  }

  private void sendInTurn(byte[] first) {
    long freeAt = send(first, System.nanoTime(), false);
    while (phase.admits(nextIndex.getAndIncrement(), freeAt - beganAt)) {
      freeAt = send(sender.prepare(), freeAt, false);
    }
    phase.drain(freeAt);
  }

  private void sendOnSchedule(LoadThreads crew) throws InterruptedException {
    Load load = settings.load();
    SplittableRandom random = new SplittableRandom(sender.seed);
    Semaphore room = new Semaphore(settings.maxInFlight);
    byte[] next = sender.prepare();
    begin();
    double gaps = 0;
    for (long index = 0; phase.admits(index, nanos(gaps, load)); index++) {
      long dueAt = beganAt + nanos(gaps, load);
      gaps += load.kind() == Load.Kind.POISSON_RATE ? -Math.log1p(-random.nextDouble()) : 1;
      byte[] body = next == null ? sender.prepare() : next;
      waitUntil(dueAt);
      if (room.tryAcquire()) {
        next = null;
        crew.start(
            () -> {
              send(body, dueAt, true);
              room.release();
            });
      } else {
        next = body;
        phase.record(sender.unsent(dueAt));
      }
    }
  }

  private void begin() {
    beganAt = System.nanoTime();
    phase.begin(beganAt);
  }

  /** Returns when the request ended. */
  private long send(byte[] body, long readyAt, boolean due) {
    peakInFlight.accumulateAndGet(inFlight.incrementAndGet(), Math::max);
    Sample sample = sender.send(body, readyAt, due);
    inFlight.decrementAndGet();
    phase.record(sample);
    return sample.endAt();
  }

  private void report() {
    Progress progress = phase.progress();
    if (!progress.equals(reported)) {
      reported = progress;
      try {
        settings.listener.accept(progress);
      } catch (RuntimeException e) {
        LoggerFactory.getLogger(StressCheck.class).warn("A progress listener failed.", e);
      }
    }
  }

  private static long nanos(double gaps, Load load) {
    return Math.round(gaps * 1e9 / load.level());
  }

  private static void waitUntil(long instant) throws InterruptedException {
    while (!Thread.interrupted()) {
      long left = instant - System.nanoTime();
      if (left <= 0) {
        return;
      }
      LockSupport.parkNanos(left);
    }
    throw new InterruptedException();
  }
}
