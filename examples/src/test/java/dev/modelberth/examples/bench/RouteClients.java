package dev.modelberth.examples.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.internal.base.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import okhttp3.ConnectionPool;
import okhttp3.MediaType;
import okhttp3.OkHttpClient;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;

/**
 * Users of a route over HTTP, who check each reply. Half of them stream, and each has conversations
 * of five turns.
 */
final class RouteClients implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final long THINKING_MILLIS = 1000;

  /** A host that users reach. It is marked as dead before it is killed. */
  record Target(String url, AtomicBoolean dead) {}

  final AtomicReferenceArray<Target> targets = new AtomicReferenceArray<>(2);

  /** The releases whose server is being killed. */
  final Set<String> killed = ConcurrentHashMap.newKeySet();

  /**
   * While no change is under way, the one release that may answer. It is a new object for each such
   * time.
   */
  final AtomicReference<Optional<String>> settled = new AtomicReference<>(Optional.empty());

  final Map<String, LongAdder> counts = new ConcurrentSkipListMap<>();
  final Queue<String> failures = new ConcurrentLinkedQueue<>();

  private final OkHttpClient http =
      new OkHttpClient.Builder()
          .retryOnConnectionFailure(false)
          .readTimeout(Duration.ofMinutes(1))
          .connectionPool(new ConnectionPool(64, 10, TimeUnit.SECONDS))
          .build();
  private final List<Thread> threads = new ArrayList<>();
  private volatile boolean stopped;

  void start(int users) {
    IntStream.range(0, users).mapToObj(user -> new Thread(() -> chat(user))).forEach(threads::add);
    threads.forEach(Thread::start);
  }

  private void chat(int user) {
    for (int turn = 0; !stopped; turn++) {
      Target preferred = targets.get(user % 2);
      Target target = preferred.dead().get() ? targets.get(1 - user % 2) : preferred;
      try {
        ask(target, user + "-" + turn / 5, user % 4 < 2);
      } catch (IOException | RuntimeException e) {
        if (target.dead().get()) {
          count("cut with the killed host");
        } else {
          failures.add(e.toString());
        }
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(THINKING_MILLIS));
    }
  }

  private void ask(Target target, String key, boolean stream) throws IOException {
    ObjectNode body =
        JSON.createObjectNode()
            .put("model", RouteHost.ROUTE)
            .put("user", key)
            .put("stream", stream);
    body.putArray("messages").addObject().put("role", "user").put("content", "Hello " + key);
    Request request =
        new Request.Builder()
            .url(target.url() + "/chat/completions")
            .post(RequestBody.create(body.toString(), MediaType.get("application/json")))
            .build();
    Optional<String> expected = settled.get();
    try (Response response = http.newCall(request).execute()) {
      String text = response.body().string();
      if (!response.isSuccessful()) {
        throw new IOException(response.code() + " " + text);
      }
      String release =
          JSON.readTree(stream ? text.substring("data: ".length()) : text).get("model").asText();
      if (stream && !text.endsWith("data: [DONE]\n\n")) {
        if (!killed.contains(release) || !text.contains("data: {\"error\"")) {
          throw new IOException("A stream was cut: " + text);
        }
        count("streams that the killed server had begun");
      } else if (expected.isPresent()
          && !expected.get().equals(release)
          && settled.compareAndSet(expected, expected)) {
        throw new IOException(release + " answered after the route had moved to " + expected.get());
      } else {
        count(stream ? "streamed replies" : "whole replies");
      }
    }
  }

  private void count(String what) {
    counts.computeIfAbsent(what, unused -> new LongAdder()).increment();
  }

  @Override
  public void close() {
    stopped = true;
    threads.forEach(Threads::join);
  }
}
