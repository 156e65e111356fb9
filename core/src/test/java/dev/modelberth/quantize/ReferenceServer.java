package dev.modelberth.quantize;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.internal.Transport;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The real llama-server on an artifact, with the settings under which it computes most exactly. */
public final class ReferenceServer implements AutoCloseable {
  public static final ObjectMapper JSON = new ObjectMapper();
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final Transport transport = new Transport(Credentials.environment());
  private final Process process;
  private final Endpoint endpoint;

  ReferenceServer(Path artifact, String... options) throws IOException {
    int port;
    try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    String flags = "--offline --no-warmup -ngl 0 -t 1 -np 1 -c 512 -ctk f32 -ctv f32 -fa off";
    List<String> command = new ArrayList<>(List.of(("llama-server " + flags).split(" ")));
    command.addAll(List.of("--host", "127.0.0.1", "--port", Integer.toString(port)));
    try (Stream<Path> files = Files.list(artifact)) {
      command.addAll(
          List.of(
              "--model",
              files
                  .map(Path::toString)
                  .filter(file -> file.endsWith(".gguf"))
                  .sorted()
                  .findFirst()
                  .orElseThrow()));
    }
    command.addAll(List.of(options));
    Path log = artifact.resolveSibling("llama-server.log");
    endpoint = Endpoint.of("http://127.0.0.1:" + port, "model");
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(10))
          .ignoreExceptions()
          .until(() -> !process.isAlive() || get("/health").has("status"));
      if (!process.isAlive()) {
        String output = new String(Files.readAllBytes(log), UTF_8);
        throw new AssertionError(output.substring(Math.max(0, output.length() - 1000)));
      }
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
  }

  /** A file that scripts/conformance wrote. */
  static JsonNode golden(String name) throws IOException {
    try (InputStream in = ReferenceServer.class.getResourceAsStream("/conformance/" + name)) {
      return JSON.readTree(in);
    }
  }

  /** The log-probabilities of the likeliest next tokens, by id. */
  Map<Integer, Double> next(JsonNode prompt) {
    JsonNode reply =
        post(
            "/completion",
            Map.of(
                "prompt",
                prompt,
                "n_predict",
                1,
                "n_probs",
                200,
                "cache_prompt",
                false,
                // The server holds a token back if it is not whole UTF-8, as a random one may be.
                "grammar",
                "root ::= [a-z]+"));
    Map<Integer, Double> probabilities = new HashMap<>();
    for (JsonNode token : reply.at("/completion_probabilities/0/top_logprobs")) {
      probabilities.put(token.get("id").asInt(), token.get("logprob").asDouble());
    }
    return probabilities;
  }

  JsonNode tokenize(String text) {
    return post("/tokenize", Map.of("content", text, "add_special", true)).get("tokens");
  }

  JsonNode pooled(JsonNode ids) {
    return post("/v1/embeddings", Map.of("input", ids, "embd_normalize", -1))
        .at("/data/0/embedding");
  }

  JsonNode get(String path) {
    return transport.getJson(endpoint, path, PATIENCE);
  }

  private JsonNode post(String path, Map<String, ?> body) {
    return transport.postJson(endpoint, path, JSON.valueToTree(body), PATIENCE);
  }

  @Override
  public void close() {
    transport.close();
    process.destroyForcibly().onExit().join();
  }
}
