package dev.modelberth.chat;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.modelberth.chat.ChatException.Reason;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.internal.base.Durations;
import dev.modelberth.internal.base.Threads;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.timelimiter.TimeLimiter;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The bulkhead, circuit breaker and time limit around the calls to one model. */
final class CallGuard implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CallGuard.class);
  private static final long CLOSE_WAIT_MILLIS = 5_000;

  /** The breaker opens once half of the latest {@code window} calls have failed. */
  record Limits(int concurrentCalls, int window, Duration pause) {}

  private final String name;
  private final Duration fairTime;
  private final Bulkhead bulkhead;
  private final CircuitBreaker breaker;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(task -> Threads.daemon("chat", task));

  /** {@code usualTime} is what a call gets unless its caller asks for less. */
  CallGuard(String name, Limits limits, Duration usualTime) {
    this.name = name;
    // A route gives its candidate just under half.
    this.fairTime = usualTime.multipliedBy(9).dividedBy(20);
    this.bulkhead =
        Bulkhead.of(
            name,
            BulkheadConfig.custom()
                .maxConcurrentCalls(limits.concurrentCalls())
                .maxWaitDuration(Duration.ZERO)
                .build());
    this.breaker =
        CircuitBreaker.of(
            name,
            CircuitBreakerConfig.custom()
                .slidingWindowSize(limits.window())
                .minimumNumberOfCalls(limits.window())
                .failureRateThreshold(50)
                .slowCallDurationThreshold(Duration.ofDays(1))
                .waitDurationInOpenState(limits.pause())
                .permittedNumberOfCallsInHalfOpenState(1)
                .build());
    breaker
        .getEventPublisher()
        .onStateTransition(
            event ->
                LOG.info(
                    "The circuit breaker of {} is {}",
                    name,
                    event.getStateTransition().getToState()));
  }

  boolean isClosed() {
    return threads.isShutdown();
  }

  /** Whether the breaker would let a call through now. */
  boolean isAvailable() {
    if (isClosed() || !breaker.tryAcquirePermission()) {
      return false;
    }
    breaker.releasePermission();
    return true;
  }

  /**
   * Runs the call, and gives up on it after {@code limit}. Fails only with a ChatException.
   *
   * @param fair whether missing the limit counts against the model, however short it is
   */
  <T> T call(Duration limit, boolean fair, Callable<T> call) {
    return run(limit, fair, new FutureTask<>(call));
  }

  /** The same for a call that streams. What the consumer throws is not held against the model. */
  <T> T stream(
      Duration toBegin,
      Duration limit,
      boolean fair,
      Function<Consumer<String>, T> call,
      Consumer<String> consumer) {
    return run(
        limit,
        fair,
        StreamRelay.of(call, piece -> ConsumerFailure.deliver(piece, consumer), toBegin));
  }

  private <T> T run(Duration limit, boolean fair, FutureTask<T> task) {
    if (!bulkhead.tryAcquirePermission()) {
      if (Thread.currentThread().isInterrupted()) {
        throw interrupted();
      }
      int most = bulkhead.getBulkheadConfig().getMaxConcurrentCalls();
      throw failure(Reason.BUSY, "is at its limit of " + most + " replies in progress.");
    }
    try {
      if (!breaker.tryAcquirePermission()) {
        throw failure(Reason.BREAKER_OPEN, "failed too often just now: its breaker is open.");
      }
      return runPermitted(limit, fair, task);
    } finally {
      bulkhead.onComplete();
    }
  }

  private <T> T runPermitted(Duration limit, boolean fair, FutureTask<T> task) {
    long start = System.nanoTime();
    boolean counted = false;
    try {
      threads.execute(task);
      T result = TimeLimiter.of(limit).executeFutureSupplier(() -> task);
      counted = true;
      breaker.onSuccess(System.nanoTime() - start, NANOSECONDS);
      return result;
    } catch (ConsumerFailure e) {
      throw e.original();
    } catch (RejectedExecutionException e) {
      throw failure(Reason.CLOSED, "is closed.");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw interrupted();
    } catch (Exception e) {
      Duration given = e instanceof StreamRelay.NeverBegan silence ? silence.waited() : limit;
      counted =
          e instanceof TimeoutException
              ? fair || given.compareTo(fairTime) >= 0
              : !isTheCallersFault(e);
      if (counted) {
        breaker.onError(System.nanoTime() - start, NANOSECONDS, e);
      }
      throw explain(e, given);
    } finally {
      task.cancel(true);
      if (!counted) {
        breaker.releasePermission();
      }
    }
  }

  /** A 404 says that the server lacks the model, and no request would fare better. */
  private static boolean isTheCallersFault(Exception failure) {
    return failure instanceof InferenceException call
        && call.reason() == InferenceException.Reason.REJECTED
        && call.status().orElse(0) != 404;
  }

  private ChatException explain(Exception cause, Duration limit) {
    if (isClosed()) {
      return failure(Reason.CLOSED, "was closed during the call.");
    }
    if (cause instanceof TimeoutException) {
      return failure(Reason.DEADLINE, "did not answer within " + Durations.format(limit) + ".");
    }
    String detail = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    return new ChatException(Reason.SERVER, name + " failed: " + detail, cause);
  }

  private ChatException interrupted() {
    return failure(Reason.INTERRUPTED, "was given up on: the calling thread was interrupted.");
  }

  private ChatException failure(Reason reason, String what) {
    return new ChatException(reason, name + " " + what, null);
  }

  @Override
  public void close() {
    threads.shutdownNow();
    try {
      if (!threads.awaitTermination(CLOSE_WAIT_MILLIS, MILLISECONDS)) {
        LOG.warn("A call to {} ignores interruption, and outlives its chat", name);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
