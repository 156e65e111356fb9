package dev.modelberth.pipeline.internal;

import dev.modelberth.pipeline.RunEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One lease's writes to the journal, and the events that go with them, in one order. After a write
 * has failed nothing more is written, since its outcome is unknown, and the run is told to stop.
 */
final class RunLog {
  private static final int MAX_UNSTORED_LINES = 200;
  private static final int MAX_LINE_CHARS = 8_000;

  private final EngineConfig config;
  private final Lease lease;
  private final Supervisor supervisor;
  private final List<JournalEntry> unstored = new ArrayList<>();
  private final ReentrantLock lock = new ReentrantLock();
  private long sequence;
  private volatile @Nullable RuntimeException failure;

  RunLog(EngineConfig config, Lease lease, Supervisor supervisor) {
    this.config = config;
    this.lease = lease;
    this.supervisor = supervisor;
  }

  Lease lease() {
    return lease;
  }

  JournalEntry.EventLogged event(RunEvent.Type type, String stage, String message) {
    return new JournalEntry.EventLogged(
        RunEvent.of(lease.runId(), config.now(), type, stage, message));
  }

  /**
   * Stores the entries, then tells listeners of the events among them. With none, proves the lease.
   */
  void write(JournalEntry... entries) {
    inOrder(
        () -> {
          unstored.addAll(List.of(entries));
          long asked = System.nanoTime();
          boolean cancelRequested =
              guarded(() -> config.journal().append(lease, ++sequence, List.copyOf(unstored)));
          unstored.clear();
          supervisor.renewed(lease.term(), asked, cancelRequested);
          for (JournalEntry entry : entries) {
            if (entry instanceof JournalEntry.EventLogged told) {
              config.tell(told.event());
            }
          }
        });
  }

  /** Tells listeners now, and stores the event with the next write or heartbeat. */
  void note(RunEvent.Type type, String stage, String message) {
    String line =
        message.length() > MAX_LINE_CHARS ? message.substring(0, MAX_LINE_CHARS) + "…" : message;
    inOrder(
        () -> {
          JournalEntry.EventLogged told = event(type, stage, line);
          config.tell(told.event());
          unstored.add(told);
          if (unstored.size() >= MAX_UNSTORED_LINES) {
            write();
          }
        });
  }

  void progress(String stage, RunEvent.Progress progress) {
    inOrder(() -> config.tell(RunEvent.of(lease.runId(), config.now(), stage, progress)));
  }

  /** Stores what was only noted. It never waits, so a slow listener can't hold up the heartbeat. */
  void flushIfIdle() {
    if (lock.tryLock()) {
      try {
        if (!unstored.isEmpty() && failure == null) {
          write();
        }
      } finally {
        lock.unlock();
      }
    }
  }

  /** Does something with no write or event of another thread in between. */
  void inOrder(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Makes any call to the journal whose failure should suspend the run rather than fail a stage.
   */
  <T> T guarded(Supplier<T> call) {
    RuntimeException earlier = failure;
    if (earlier != null) {
      throw earlier;
    }
    try {
      return call.get();
    } catch (RuntimeException e) {
      failure = e;
      supervisor.suspend(StoppedException.Reason.UNSURE);
      throw e;
    }
  }
}
