package dev.modelberth.source.internal.files;

import dev.modelberth.source.ModelReadException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** Maps over files on short-lived threads, which have all ended when the call returns. */
public final class InParallel {
  private InParallel() {}

  /** The results in the order of the inputs, or the failure of the first input that has one. */
  public static <T, R> List<R> map(List<T> inputs, int threads, Function<T, R> function) {
    if (inputs.size() < 2 || threads < 2) {
      return inputs.stream().map(function).toList();
    }
    List<FutureTask<R>> tasks =
        inputs.stream().map(input -> new FutureTask<>(() -> function.apply(input))).toList();
    AtomicInteger next = new AtomicInteger();
    Runnable work =
        () -> {
          for (int i; (i = next.getAndIncrement()) < tasks.size(); ) {
            tasks.get(i).run();
          }
        };
    List<Thread> workers = new ArrayList<>();
    try {
      while (workers.size() < Math.min(threads, tasks.size())) {
        Thread worker = new Thread(work, "modelberth-source-" + workers.size());
        workers.add(worker);
        worker.start();
      }
      return tasks.stream().map(InParallel::await).toList();
    } finally {
      next.set(tasks.size());
      tasks.forEach(task -> task.cancel(true));
      workers.forEach(InParallel::join);
    }
  }

  private static <R> R await(FutureTask<R> task) {
    try {
      return task.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ModelReadException("Interrupted while reading the model.", e);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof RuntimeException failure) {
        throw failure;
      }
      throw new IllegalStateException(e.getCause());
    }
  }

  private static void join(Thread worker) {
    boolean interrupted = false;
    while (worker.isAlive()) {
      try {
        worker.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
