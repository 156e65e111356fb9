package dev.modelberth.pipeline.internal;

import dev.modelberth.internal.base.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one run's foreign code, a call at a time, on threads that it can walk away from. That is
 * what bounds a cancellation even when a stage ignores interrupts.
 */
final class Supervisor {
  private static final long FOREVER = Long.MAX_VALUE / 4;

  private final String runId;
  private final Duration grace;
  private final List<Thread> stragglers = new CopyOnWriteArrayList<>();
  private boolean cancelled;
  private boolean settled;
  private StoppedException.@Nullable Reason suspension;
  private long leaseDeadline = System.nanoTime() + FOREVER;
  private volatile boolean stopping;

  Supervisor(String runId, Duration grace) {
    this.runId = runId;
    this.grace = grace;
  }

  synchronized void cancel() {
    cancelled = true;
    notifyAll();
  }

  synchronized boolean isCancelled() {
    return cancelled;
  }

  synchronized void suspend(StoppedException.Reason reason) {
    if (suspension != StoppedException.Reason.CLOSING) {
      suspension = reason;
    }
    notifyAll();
  }

  /** The outcome is settled, so a cancellation no longer stops anything. */
  synchronized void settle() {
    settled = true;
  }

  /** Notes a renewal that was asked for at {@code nanoTime}. Work stops when the lease runs out. */
  synchronized void renewed(Duration term, long nanoTime, boolean cancelRequested) {
    leaseDeadline = nanoTime + term.toNanos();
    if (cancelRequested) {
      cancel();
    }
  }

  /** Whether the call in progress has been told to stop. */
  boolean isStopping() {
    return stopping;
  }

  /**
   * Returns what the work returns. When stopped, the work is interrupted and given the grace
   * period; whatever it returns then is dropped, since it may be incomplete.
   */
  <T> T call(String label, Optional<Duration> timeout, Callable<T> work)
      throws ExecutionException, StoppedException {
    pause(Duration.ZERO);
    Task<T> task = new Task<>(work);
    Thread thread = Threads.daemon(runId + "-" + label, task);
    stopping = false;
    thread.start();
    try {
      if (!awaitUntil(task::isDone, timeout.map(Supervisor::nanos).orElse(FOREVER))) {
        throw new StoppedException(StoppedException.Reason.TIMED_OUT);
      }
    } catch (StoppedException e) {
      stopping = true;
      thread.interrupt();
      throw e;
    } finally {
      if (!Threads.join(thread, grace)) {
        stragglers.add(thread);
      }
    }
    return task.result();
  }

  /** Waits, unless stopped. */
  void pause(Duration time) throws StoppedException {
    awaitUntil(() -> false, nanos(time));
  }

  /** Whether work that was told to stop is still running. */
  boolean hasStraggler() {
    return stragglers.stream().anyMatch(Thread::isAlive);
  }

  /** Waits for such work to return. False if the host closes first. */
  boolean outlastStragglers() {
    for (Thread straggler : stragglers) {
      while (!Threads.join(straggler, Duration.ofMillis(100))) {
        if (isClosing()) {
          return false;
        }
      }
    }
    return true;
  }

  private synchronized boolean isClosing() {
    return suspension == StoppedException.Reason.CLOSING;
  }

  private synchronized boolean awaitUntil(BooleanSupplier done, long nanos)
      throws StoppedException {
    long deadline = System.nanoTime() + nanos;
    while (!done.getAsBoolean()) {
      long now = System.nanoTime();
      if (suspension != null) {
        throw new StoppedException(suspension);
      } else if (now - leaseDeadline >= 0) {
        throw new StoppedException(StoppedException.Reason.UNSURE);
      } else if (cancelled && !settled) {
        throw new StoppedException(StoppedException.Reason.CANCELLED);
      } else if (now - deadline >= 0) {
        return false;
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, Math.min(deadline - now, leaseDeadline - now));
      } catch (InterruptedException e) {
        // A caller of maintain() or teardown() has given up, or the host is going down.
        Thread.currentThread().interrupt();
        suspension = StoppedException.Reason.CLOSING;
      }
    }
    return true;
  }

  private static long nanos(Duration time) {
    return Math.min(TimeUnit.NANOSECONDS.convert(time), FOREVER);
  }

  private final class Task<T> extends FutureTask<T> {
    Task(Callable<T> work) {
      super(work);
    }

    @Override
    protected void done() {
      synchronized (Supervisor.this) {
        Supervisor.this.notifyAll();
      }
    }

    T result() throws ExecutionException {
      try {
        return get();
      } catch (InterruptedException e) {
        throw new AssertionError("A task that is done does not wait.", e);
      }
    }
  }
}
