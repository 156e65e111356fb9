package dev.modelberth.stress.internal.load;

import dev.modelberth.internal.base.Threads;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** The threads of one phase. No task ever queues, and the first that throws stops them all. */
final class LoadThreads implements AutoCloseable {
  private static final AtomicInteger NUMBERS = new AtomicInteger();

  private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();
  private final AtomicReference<Throwable> fault = new AtomicReference<>();
  private final ThreadPoolExecutor pool =
      new ThreadPoolExecutor(
          0, Integer.MAX_VALUE, 1, TimeUnit.DAYS, new SynchronousQueue<>(), this::newThread);

  private volatile boolean closing;

  /** Work that ends when its thread is interrupted. */
  @FunctionalInterface
  interface Task {
    void run() throws InterruptedException;
  }

  /** Does nothing once the crew is stopping. */
  void start(Task task) {
    try {
      pool.execute(() -> guard(task));
    } catch (RejectedExecutionException stopping) {
      // Its result would have been dropped.
    }
  }

  /** Lets the tasks that have started run to their end. */
  void finish() {
    pool.shutdown();
  }

  boolean awaitEnd(long millis) throws InterruptedException {
    return pool.awaitTermination(millis, TimeUnit.MILLISECONDS);
  }

  /** Stops the tasks, waits until every thread is gone, and rethrows what a task threw. */
  @Override
  public void close() {
    closing = true;
    pool.shutdownNow();
    while (!threads.isEmpty()) {
      Threads.join(threads.remove());
    }
    if (fault.get() instanceof RuntimeException e) {
      throw e;
    } else if (fault.get() instanceof Error e) {
      throw e;
    }
  }

  private void guard(Task task) {
    try {
      task.run();
    } catch (InterruptedException e) {
      fail(new CancellationException("A thread of the check was interrupted."));
    } catch (RuntimeException | Error e) {
      fail(e);
    }
  }

  /** What stopping makes a task throw is no fault. */
  private void fail(Throwable e) {
    if (!closing) {
      fault.compareAndSet(null, e);
    }
    pool.shutdownNow();
  }

  private Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "modelberth-stress-" + NUMBERS.incrementAndGet());
    thread.setDaemon(true);
    threads.add(thread);
    return thread;
  }
}
