package dev.modelberth.chat;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A task whose pieces of text reach their consumer on the thread that waits for it. So a consumer
 * sees its caller's thread-locals, and is never called once the wait has ended.
 */
final class StreamRelay<T> extends FutureTask<T> {
  /** Marks the end. Real pieces are never empty. */
  private static final String END = "";

  private final BlockingQueue<String> queue;
  private final Consumer<String> consumer;
  private final Duration toBegin;

  private StreamRelay(
      Function<Consumer<String>, T> producer,
      Consumer<String> consumer,
      Duration toBegin,
      BlockingQueue<String> queue) {
    super(() -> producer.apply(queue::add));
    this.queue = queue;
    this.consumer = consumer;
    this.toBegin = toBegin;
  }

  static <T> StreamRelay<T> of(
      Function<Consumer<String>, T> producer, Consumer<String> consumer, Duration toBegin) {
    return new StreamRelay<>(producer, consumer, toBegin, new LinkedBlockingQueue<>());
  }

  @Override
  protected void done() {
    queue.add(END);
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long end = System.nanoTime() + unit.toNanos(timeout);
    String piece = queue.poll(toBegin.toNanos(), NANOSECONDS);
    if (piece == null) {
      throw new NeverBegan(toBegin);
    }
    for (; piece != null; piece = queue.poll(end - System.nanoTime(), NANOSECONDS)) {
      if (piece.equals(END)) {
        return get();
      }
      consumer.accept(piece);
    }
    throw new TimeoutException();
  }

  /** The first piece did not come in time. */
  static final class NeverBegan extends TimeoutException {
    private static final long serialVersionUID = 1L;

    private final Duration waited;

    NeverBegan(Duration waited) {
      this.waited = waited;
    }

    Duration waited() {
      return waited;
    }
  }
}
