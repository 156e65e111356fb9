package dev.modelberth.quantize;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Prepares pieces of work in parallel, and finishes them in order on the one thread that adds them.
 *
 * <p>Each piece borrows a tray, and there are only so many. That bounds memory, and makes a slow
 * store hold back the readers.
 */
final class Conveyor<T> implements AutoCloseable {
  private record Pending<T>(T tray, Future<?> prepared, Consumer<T> finish) {}

  private final Deque<Pending<T>> pieces = new ArrayDeque<>();
  private final Deque<T> idle = new ArrayDeque<>();
  private final List<Thread> threads = new ArrayList<>();
  private final ExecutorService workers;
  private final int trays;
  private final Supplier<T> newTray;

  Conveyor(int threadCount, int trays, Supplier<T> newTray) {
    this.trays = trays;
    this.newTray = newTray;
    workers = Executors.newFixedThreadPool(threadCount, this::newThread);
  }

  private Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "modelberth-quantize-" + threads.size());
    threads.add(thread);
    return thread;
  }

  /** Adds a piece, after finishing the oldest if no tray is free. */
  void add(Consumer<T> prepare, Consumer<T> finish) {
    if (pieces.size() == trays) {
      finishOldest();
    }
    T tray = idle.isEmpty() ? newTray.get() : idle.pop();
    Future<?> prepared = workers.submit(() -> prepare.accept(tray));
    pieces.add(new Pending<>(tray, prepared, finish));
  }

  void finishAll() {
    while (!pieces.isEmpty()) {
      finishOldest();
    }
  }

  private void finishOldest() {
    Pending<T> piece = pieces.remove();
    try {
      // A future that is already done doesn't look at the flag.
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      piece.prepared.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("The upload was interrupted.");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException failure
          ? failure
          : new IllegalStateException(e);
    }
    piece.finish.accept(piece.tray);
    idle.push(piece.tray);
  }

  /** Drops what is unfinished, and waits for the threads to end. */
  @Override
  public void close() {
    workers.shutdownNow();
    boolean interrupted = false;
    for (Thread thread : threads) {
      while (thread.isAlive()) {
        try {
          thread.join();
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
