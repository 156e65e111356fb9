package dev.modelberth.chat;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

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

  private StreamRelay(
      Function<Consumer<String>, T> producer,
      Consumer<String> consumer,
      BlockingQueue<String> queue) {
    super(() -> producer.apply(queue::add));
    this.queue = queue;
    this.consumer = consumer;
  }

  static <T> StreamRelay<T> of(Function<Consumer<String>, T> producer, Consumer<String> consumer) {
    return new StreamRelay<>(producer, consumer, new LinkedBlockingQueue<>());
  }

  @Override
  protected void done() {
    queue.add(END);
  }

  @Override
  public T get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long end = System.nanoTime() + unit.toNanos(timeout);
    while (true) {
      String piece = queue.poll(end - System.nanoTime(), NANOSECONDS);
      if (piece == null) {
        throw new TimeoutException();
      }
      if (piece.equals(END)) {
        return get();
      }
      consumer.accept(piece);
    }
  }
}
