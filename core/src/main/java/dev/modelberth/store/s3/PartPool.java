package dev.modelberth.store.s3;

import dev.modelberth.store.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * The threads and buffers that a store's writers share. A writer waits while every thread is busy,
 * so memory is one part for each thread and one for each open writer.
 */
final class PartPool {
  private static final int MAX_PARTS = 10_000;
  private static final long CLOSE_SECONDS = 10;

  private final int partSize;
  private final Semaphore idleThreads;
  private final Queue<byte[]> spare;
  private final List<Thread> threads = new ArrayList<>();
  private final ExecutorService executor;

  PartPool(int partSize, int parallelParts) {
    this.partSize = partSize;
    this.idleThreads = new Semaphore(parallelParts, true);
    this.spare = new ArrayBlockingQueue<>(parallelParts);
    this.executor = Executors.newFixedThreadPool(parallelParts, this::newThread);
  }

  /** The size of each part but the last, for an object of that size. */
  int partSize(long objectSize) {
    return Math.toIntExact(Math.max(partSize, (objectSize + MAX_PARTS - 1) / MAX_PARTS));
  }

  byte[] take(int size) {
    byte[] buffer = size == partSize ? spare.poll() : null;
    return buffer != null ? buffer : new byte[size];
  }

  /** Runs the task once a thread is free, and then takes its buffer back. */
  <T> Future<T> submit(byte[] buffer, Callable<T> task) throws InterruptedException {
    idleThreads.acquire();
    if (executor.isShutdown()) {
      idleThreads.release();
      throw new StoreException("The S3 store is closed.");
    }
    FutureTask<T> future = new FutureTask<>(task);
    executor.execute(
        () -> {
          future.run();
          if (buffer.length == partSize) {
            spare.offer(buffer);
          }
          idleThreads.release();
        });
    return future;
  }

  /** Interrupts the threads. One that is in a socket ends only when the socket is closed. */
  void shutDown() {
    // A part that has not started still runs, so that its writer learns of the end.
    executor.shutdown();
    snapshot().forEach(Thread::interrupt);
    spare.clear();
  }

  void awaitThreads() {
    try {
      for (Thread thread : snapshot()) {
        TimeUnit.SECONDS.timedJoin(thread, CLOSE_SECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized List<Thread> snapshot() {
    return List.copyOf(threads);
  }

  private synchronized Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "modelberth-s3-" + (threads.size() + 1));
    thread.setDaemon(true);
    threads.add(thread);
    return thread;
  }
}
