package dev.modelberth.examples.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Answers every request, after a delay, with the same completion in the shape that vLLM gives. */
final class CompletionsStandIn implements AutoCloseable {
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;
  private final byte[] answer;
  private volatile Duration delay = Duration.ZERO;

  CompletionsStandIn(int candidates, int tokens) throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    this.answer = completion(candidates, tokens).toString().getBytes(UTF_8);
    this.server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 512);
    server.createContext("/", this::answer);
    server.setExecutor(threads);
    server.start();
  }

  String url() {
    return "http://localhost:" + server.getAddress().getPort();
  }

  void delay(Duration delay) {
    this.delay = delay;
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getRequestBody().readAllBytes();
      long end = System.nanoTime() + delay.toNanos();
      while (System.nanoTime() < end) {
        LockSupport.parkNanos(end - System.nanoTime());
      }
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, answer.length);
      exchange.getResponseBody().write(answer);
    }
  }

  /** The last candidate is the likeliest. */
  private static ObjectNode completion(int candidates, int tokens) {
    ObjectNode completion = JsonNodeFactory.instance.objectNode();
    ArrayNode choices = completion.putArray("choices");
    for (int i = 0; i < candidates; i++) {
      ObjectNode logprobs =
          choices
              .addObject()
              .put("index", i)
              .put("text", " word".repeat(tokens))
              .put("finish_reason", "length")
              .putObject("logprobs");
      for (int token = 0; token < tokens; token++) {
        double logprob = -Math.PI / (i + 1) - 1.0 / (token + 3);
        logprobs.withArray("text_offset").add(5 * token);
        logprobs.withArray("token_logprobs").add(logprob);
        logprobs.withArray("tokens").add(" word");
        logprobs.withArray("top_logprobs").addObject().put(" word", logprob);
      }
    }
    return completion;
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
