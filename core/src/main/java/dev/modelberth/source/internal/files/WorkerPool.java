package dev.modelberth.source.internal.files;

import dev.modelberth.internal.base.Threads;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;

/**
 * Short-lived threads, which have all ended when {@link #close} returns. One thread owns a pool.
 */
public final class WorkerPool implements AutoCloseable {
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final ExecutorService executor;

  public WorkerPool(String job, int size) {
    executor =
        Executors.newFixedThreadPool(
            size,
            work -> {
              Thread thread = new Thread(work, "modelberth-" + job + "-" + threads.size());
              threads.add(thread);
              return thread;
            });
  }

  /** The results in the order of the inputs, or the failure of the first input that has one. */
  public static <T, R> List<R> map(List<T> inputs, int threads, Function<T, R> function) {
    if (inputs.size() < 2 || threads < 2) {
      return inputs.stream().map(function).toList();
    }
    try (WorkerPool pool = new WorkerPool("source", threads)) {
      List<Future<R>> tasks =
          inputs.stream().map(input -> pool.submit(() -> function.apply(input))).toList();
      return tasks.stream().map(WorkerPool::await).toList();
    }
  }

  public <R> Future<R> submit(Callable<R> task) {
    return executor.submit(task);
  }

  /** The task's result, or its own exception. An interrupt cancels, and leaves the flag set. */
  public static <R> R await(Future<R> task) {
    try {
      // A future that is already done doesn't look at the flag.
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      return task.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("Interrupted while reading the model.");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    }
  }

  /** Drops what is unfinished, and waits for the threads to end. */
  @Override
  public void close() {
    executor.shutdownNow();
    threads.forEach(Threads::join);
  }
}
