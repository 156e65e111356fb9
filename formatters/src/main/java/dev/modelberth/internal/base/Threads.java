package dev.modelberth.internal.base;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The library's threads. They are daemons, so that stuck work can't keep its host alive. */
public final class Threads {
  private Threads() {}

  public static Thread daemon(String name, Runnable work) {
    Thread thread = new Thread(work, "modelberth-" + name);
    thread.setDaemon(true);
    return thread;
  }

  /** Waits for a thread to end, through interrupts, which it keeps. */
  public static void join(Thread thread) {
    join(thread, Duration.ofNanos(Long.MAX_VALUE));
  }

  /** Waits for a thread through interrupts, which it keeps. False if the time runs out. */
  public static boolean join(Thread thread, Duration time) {
    long deadline = System.nanoTime() + time.toNanos();
    boolean interrupted = false;
    while (thread.isAlive() && deadline - System.nanoTime() > 0) {
      try {
        TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return !thread.isAlive();
  }
}
