package dev.modelberth.kubernetes.internal.logs;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.modelberth.kubernetes.internal.client.ApiClient;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.URLUtils;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One request for a log. It needs no thread of ours, and asks for more bytes only when the last
 * have been taken. fabric8's {@code watchLog} won't do: it passes an error's body on as log text.
 *
 * <p>A body is never cancelled while bytes are asked for. With OkHttp, that reads it on a second
 * thread, which corrupts its buffer and can spin for ever. So a closed stream ends with its next
 * bytes, or with its lifetime.
 */
final class LogStream implements AutoCloseable {
  enum State {
    OPEN,
    ENDED,
    FAILED
  }

  private enum Demand {
    IDLE,
    READING,
    CLOSED
  }

  private static final long LIFETIME_SECONDS = 40;

  private final boolean follow;
  private final Runnable onNews;
  private final Queue<byte[]> chunks = new ConcurrentLinkedQueue<>();
  private final AtomicReference<Demand> demand = new AtomicReference<>(Demand.IDLE);
  private final CompletableFuture<HttpResponse<AsyncBody>> response;
  private volatile @Nullable AsyncBody body;
  private volatile State state = State.OPEN;
  private long lastNews = System.nanoTime();

  LogStream(
      ApiClient api,
      String pod,
      String container,
      Optional<Instant> since,
      boolean follow,
      Runnable onNews) {
    this.follow = follow;
    this.onNews = onNews;
    String url =
        URLUtils.join(api.server(), "api/v1/namespaces", api.namespace(), "pods", pod, "log")
            + "?timestamps=true&container=%s&follow=%s".formatted(container, follow)
            + since.map(time -> "&sinceTime=" + time).orElse("");
    HttpClient http = api.client().getHttpClient();
    HttpRequest request =
        http.newHttpRequestBuilder()
            .uri(url)
            .forStreaming()
            .timeout(LIFETIME_SECONDS, SECONDS)
            .build();
    response = http.consumeBytes(request, this::received);
    var unused = response.whenComplete((answer, failure) -> answered(answer));
  }

  boolean follows() {
    return follow;
  }

  Duration silence() {
    return Duration.ofNanos(System.nanoTime() - lastNews);
  }

  /**
   * Hands over the bytes that have arrived. Unless it returns {@code OPEN}, those were the last.
   */
  State drainTo(Consumer<byte[]> sink) {
    State before = state;
    boolean any = false;
    for (byte[] chunk = chunks.poll(); chunk != null; chunk = chunks.poll()) {
      sink.accept(chunk);
      any = true;
    }
    AsyncBody open = body;
    if (any && open != null) {
      lastNews = System.nanoTime();
      read(open);
    }
    return before;
  }

  @Override
  public void close() {
    response.cancel(true);
    Demand before = demand.getAndSet(Demand.CLOSED);
    AsyncBody open = body;
    if (open != null && before == Demand.IDLE) {
      open.cancel();
    } else if (open != null && state == State.OPEN) {
      // Only OkHttp ends a read by itself, at the request's timeout. A client that has been closed
      // by then refuses the call, which does no harm.
      Executor later = CompletableFuture.delayedExecutor(2 * LIFETIME_SECONDS, SECONDS);
      var unused = CompletableFuture.runAsync(open::cancel, later);
    }
  }

  private void answered(@Nullable HttpResponse<AsyncBody> answer) {
    if (answer == null) {
      end(State.FAILED);
      return;
    }
    AsyncBody opened = answer.body();
    body = opened;
    if (demand.get() == Demand.CLOSED || !answer.isSuccessful()) {
      opened.cancel();
      end(State.FAILED);
      return;
    }
    var unused =
        opened.done().whenComplete((none, e) -> end(e == null ? State.ENDED : State.FAILED));
    read(opened);
  }

  private void read(AsyncBody open) {
    if (demand.compareAndSet(Demand.IDLE, Demand.READING)) {
      open.consume();
    }
  }

  private void received(List<ByteBuffer> buffers, AsyncBody from) {
    demand.compareAndSet(Demand.READING, Demand.IDLE);
    if (demand.get() == Demand.CLOSED) {
      from.cancel();
      return;
    }
    for (ByteBuffer buffer : buffers) {
      byte[] chunk = new byte[buffer.remaining()];
      buffer.get(chunk);
      chunks.add(chunk);
    }
    onNews.run();
  }

  private void end(State how) {
    state = how;
    onNews.run();
  }
}
