package dev.modelberth.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.deploy.SharingDeployer;
import dev.modelberth.inference.Dialect;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.Json;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * A stand-in for an engine that applies adapters. Its servers are things in a {@link World}, and
 * one {@link Front} answers for all of them: with the name of the adapter that it was asked for.
 */
public record StandInEngine(World world, URI front, boolean loadsWhileServing)
    implements SharingDeployer {
  @Override
  public String kind() {
    return servers().kind();
  }

  @Override
  public Optional<String> whyNotShared(
      ModelInfo model, ArtifactFormat format, ArtifactStore store) {
    return Optional.empty();
  }

  @Override
  public DeploymentPlan plan(DeploymentRequest request) {
    return servers().plan(request);
  }

  @Override
  public DeploymentRef locate(DeploymentRequest request) {
    return servers().locate(request);
  }

  @Override
  public Deployment deploy(DeploymentRequest request, DeploymentListener listener) {
    Endpoint endpoint =
        Endpoint.builder(front.toString(), request.artifact().orElseThrow().id())
            .pathPrefix(request.name())
            .dialect(Dialect.VLLM)
            .build();
    return Deployment.of(servers().deploy(request, listener).ref(), endpoint);
  }

  @Override
  public Endpoint adapterEndpoint(Endpoint server, List<String> started, String adapter) {
    if (!loadsWhileServing && !started.contains(adapter)) {
      throw new AssertionError(server + " was not started with " + adapter);
    }
    return server.toBuilder().model(adapter).build();
  }

  @Override
  public void unload(Endpoint server, String adapter) {
    world.note("unloaded " + adapter);
  }

  @Override
  public boolean isServing(DeploymentRef ref) {
    return servers().isServing(ref);
  }

  @Override
  public void stop(DeploymentRef ref) {
    teardown(ref);
  }

  @Override
  public void teardown(DeploymentRef ref) {
    servers().teardown(ref);
  }

  @Override
  public List<DeploymentRef> list(String owner, Path workFolder) {
    return servers().list(owner, workFolder);
  }

  private StandInDeployer servers() {
    return new StandInDeployer(world);
  }

  /** Answers 503 for a server that is not there when its reply is done. */
  public static final class Front implements AutoCloseable {
    public volatile boolean appliesAdapters = true;
    public volatile StandInServers.Hook beforeReply = () -> {};
    public final List<JsonNode> yielding = new CopyOnWriteArrayList<>();

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server;

    public Front(World world) throws IOException {
      System.setProperty("sun.net.httpserver.nodelay", "true");
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.setExecutor(threads);
      server.createContext("/", exchange -> reply(exchange, world));
      server.start();
    }

    public URI url() {
      return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
    }

    private void reply(HttpExchange exchange, World world) throws IOException {
      try (exchange) {
        JsonNode request = Json.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
        if (request.has("priority")) {
          yielding.add(request);
        }
        beforeReply.run();
        String model = request.path("model").asText();
        double logProbability = appliesAdapters && model.startsWith("lora-") ? -2 : -1;
        byte[] body =
            """
            {"choices":[{"text":"%s","finish_reason":"stop","logprobs":{"top_logprobs":[{"a":%s}]}}]}"""
                .formatted(model, logProbability)
                .getBytes(UTF_8);
        String name = exchange.getRequestURI().getPath().split("/", -1)[1];
        exchange.sendResponseHeaders(world.exists("server-" + name) ? 200 : 503, body.length);
        exchange.getResponseBody().write(body);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }

    @Override
    public void close() {
      threads.shutdownNow();
      server.stop(0);
    }
  }
}
