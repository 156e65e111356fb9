package dev.modelberth.internal.serving;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Counts the replies that are under way somewhere, so that they can finish before it goes. */
final class InProgress {
  private int count;
  private boolean retired;
  private long finishBy;

  /** False once it is retired. Otherwise {@link #exit} must follow. */
  synchronized boolean enter() {
    count += retired ? 0 : 1;
    return !retired;
  }

  synchronized void exit() {
    count--;
    notifyAll();
  }

  /** Takes no more replies, and gives those under way this long. */
  synchronized void retire(Duration grace) {
    retired = true;
    finishBy = System.nanoTime() + grace.toNanos();
  }

  synchronized boolean isIdle() {
    return count == 0;
  }

  /** Whether it is retired, and its replies have finished or had their time. */
  synchronized boolean isDrained() {
    return retired && (count == 0 || System.nanoTime() - finishBy >= 0);
  }

  synchronized void awaitDrained() throws InterruptedException {
    while (!isDrained()) {
      TimeUnit.NANOSECONDS.timedWait(this, finishBy - System.nanoTime());
    }
  }
}
