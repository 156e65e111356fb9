package dev.modelberth.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.modelberth.deploy.Deployer;
import dev.modelberth.deploy.Deployment;
import dev.modelberth.deploy.DeploymentFailedException;
import dev.modelberth.deploy.DeploymentListener;
import dev.modelberth.deploy.DeploymentPlan;
import dev.modelberth.deploy.DeploymentRef;
import dev.modelberth.deploy.DeploymentRequest;
import dev.modelberth.inference.Endpoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Stand-in model servers on loopback, each on a new port. A server replies with the image that it
 * was started from. Their deployers have only the methods that 1.0 asked for.
 */
public final class StandInServers implements AutoCloseable {
  /** Something that a test holds up or breaks. */
  public interface Hook {
    void run() throws InterruptedException;
  }

  public volatile Hook beforeReply = () -> {};
  public volatile Hook beforeDeploy = () -> {};
  public volatile Hook beforeTeardown = () -> {};
  public volatile Hook beforeProbe = () -> {};

  /** By image: what answers in place of the usual reply. */
  public final Map<String, HttpHandler> scripts = new ConcurrentHashMap<>();

  /** How many of the next probes a healthy server fails. */
  public final AtomicInteger busyAnswers = new AtomicInteger();

  /** Such as {@code started acme-model_v1} and {@code removed acme-model_v1}. */
  public final List<String> log = new CopyOnWriteArrayList<>();

  private final Map<String, HttpServer> running = new ConcurrentHashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  static {
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  public Deployer deployer(String image) {
    return new OfImage(image);
  }

  public List<String> names() {
    return running.keySet().stream().sorted().toList();
  }

  /** Ends a server behind everyone's back, and cuts its replies. */
  public boolean kill(String name) {
    HttpServer server = running.remove(name);
    if (server != null) {
      server.stop(0);
    }
    return server != null;
  }

  @Override
  public void close() {
    threads.shutdownNow();
    names().forEach(this::kill);
  }

  private HttpServer start(String name, String image) {
    try {
      HttpServer server =
          HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.setExecutor(threads);
      server.createContext(
          "/",
          exchange -> scripts.getOrDefault(image, usual -> reply(usual, image)).handle(exchange));
      server.start();
      log.add("started " + name);
      return server;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Replies with this text. */
  public void reply(HttpExchange exchange, String text) throws IOException {
    try (exchange) {
      exchange.getRequestBody().readAllBytes();
      beforeReply.run();
      byte[] body =
          "{\"choices\":[{\"text\":\"%s\",\"finish_reason\":\"stop\"}]}"
              .formatted(text)
              .getBytes(UTF_8);
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private final class OfImage implements Deployer {
    private final String image;

    OfImage(String image) {
      this.image = image;
    }

    @Override
    public String kind() {
      return "stand-in";
    }

    @Override
    public boolean needsArtifact() {
      return false;
    }

    @Override
    public DeploymentPlan plan(DeploymentRequest request) {
      return DeploymentPlan.of(List.of(), List.of("image: " + image));
    }

    @Override
    public DeploymentRef locate(DeploymentRequest request) {
      return new DeploymentRef(kind(), request.name(), request.owner(), Map.of());
    }

    @Override
    public Deployment deploy(DeploymentRequest request, DeploymentListener listener)
        throws InterruptedException {
      beforeDeploy.run();
      if (image.equals("broken")) {
        throw new DeploymentFailedException("The image is broken.", null);
      }
      int port =
          running
              .computeIfAbsent(request.name(), name -> start(name, image))
              .getAddress()
              .getPort();
      return Deployment.of(
          locate(request), Endpoint.of("http://127.0.0.1:" + port, request.name()));
    }

    @Override
    public boolean isServing(DeploymentRef ref) throws InterruptedException {
      beforeProbe.run();
      return running.containsKey(ref.name())
          && busyAnswers.getAndUpdate(left -> Math.max(0, left - 1)) == 0;
    }

    @Override
    public void stop(DeploymentRef ref) {
      if (kill(ref.name())) {
        log.add("stopped " + ref.name());
      }
    }

    @Override
    public void teardown(DeploymentRef ref) throws InterruptedException {
      beforeTeardown.run();
      if (kill(ref.name())) {
        log.add("removed " + ref.name());
      }
    }

    @Override
    public List<DeploymentRef> list(String owner, Path workFolder) {
      return names().stream()
          .map(name -> new DeploymentRef(kind(), name, owner, Map.of()))
          .toList();
    }
  }
}
