package dev.modelberth.quantize.internal.streaming;

import dev.modelberth.source.internal.files.WorkerPool;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Prepares batches in parallel, and finishes them in order on the one thread that adds them. Each
 * borrows buffers, and there are only so many. That bounds memory, and makes a slow store hold back
 * the readers.
 */
final class OrderedExecutor {
  private record Pending(Future<BatchBuffers> prepared, Consumer<BatchBuffers> finish) {}

  private final Deque<Pending> pending = new ArrayDeque<>();
  private final Deque<BatchBuffers> idle = new ArrayDeque<>();
  private final WorkerPool workers;
  private final int capacity;

  OrderedExecutor(WorkerPool workers, int capacity) {
    this.capacity = capacity;
    this.workers = workers;
  }

  /** Adds a batch, after finishing the oldest if no buffers are free. */
  void add(UnaryOperator<BatchBuffers> prepare, Consumer<BatchBuffers> finish) {
    BatchBuffers buffers =
        pending.size() == capacity
            ? finishOldest()
            : idle.isEmpty() ? new BatchBuffers() : idle.pop();
    pending.add(new Pending(workers.submit(() -> prepare.apply(buffers)), finish));
  }

  void finishAll() {
    while (!pending.isEmpty()) {
      idle.push(finishOldest());
    }
  }

  private BatchBuffers finishOldest() {
    Pending batch = pending.remove();
    BatchBuffers buffers = WorkerPool.await(batch.prepared);
    batch.finish.accept(buffers);
    return buffers;
  }
}
