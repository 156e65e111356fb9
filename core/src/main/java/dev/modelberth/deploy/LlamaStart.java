package dev.modelberth.deploy;

import dev.modelberth.deploy.DeploymentListener.Phase;
import dev.modelberth.deploy.internal.LlamaArguments;
import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.inference.InferenceException;
import dev.modelberth.inference.InferenceException.Reason;
import dev.modelberth.inference.ServedModel;
import dev.modelberth.internal.ProcessId;
import dev.modelberth.store.Artifact;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.store.Artifacts;
import dev.modelberth.store.StoreException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One call of {@link LlamaCpp#deploy}: fetch, start or adopt, and wait for an answer. */
final class LlamaStart {
  private static final long POLL_MILLIS = 40;
  private static final int PORT_ATTEMPTS = 3;
  private static final Duration LISTING_TIMEOUT = Duration.ofSeconds(2);
  private static final Duration EXIT_WAIT = Duration.ofSeconds(1);

  /** {@code child} is null for a server that an earlier call started. */
  private record Server(ServerRecord record, @Nullable Process child) {}

  private final LlamaOptions options;
  private final DeploymentRequest request;
  private final ServerFolder folder;
  private final DeploymentListener listener;
  private final Set<ProcessId> running;

  LlamaStart(
      LlamaOptions options,
      DeploymentRequest request,
      ServerFolder folder,
      DeploymentListener listener,
      Set<ProcessId> running) {
    this.options = options;
    this.request = request;
    this.folder = folder;
    this.listener = listener;
    this.running = running;
  }

  Endpoint run() throws InterruptedException {
    LlamaCommand command = new LlamaCommand(options, request);
    List<String> arguments = command.arguments(fileOf(model()), adapterFiles());
    listener.onPhase(Phase.STARTING, command.describe());
    for (int attempt = 1; ; attempt++) {
      Server server = folder.exclusively(() -> adoptOrStart(arguments));
      try {
        return awaitAnswer(server);
      } catch (InterruptedException | RuntimeException e) {
        // A server that was here before may be serving users. It goes only if it hangs.
        if (server.child() != null || hangs(e)) {
          ProcessId process = server.record().process();
          process.end(DeploymentFailedException::new);
          running.remove(process);
        }
        if (attempt == PORT_ATTEMPTS || !lostThePort(e)) {
          throw e;
        }
      }
    }
  }

  private Artifact model() {
    return request
        .artifact()
        .orElseThrow(
            () ->
                new DeploymentRefusedException(
                    "llama-server needs an artifact to serve. Upload the model first."));
  }

  private List<Path> adapterFiles() throws InterruptedException {
    List<Path> files = new ArrayList<>();
    for (Artifact adapter : request.adapters()) {
      files.add(fileOf(adapter));
    }
    return files;
  }

  private Path fileOf(Artifact artifact) throws InterruptedException {
    ArtifactStore store = request.store().orElseThrow();
    if (store.localPath("").isEmpty()) {
      listener.onPhase(Phase.FETCHING, artifact.location());
    }
    try {
      return Artifacts.in(store)
          .localFolder(artifact, folder.weights())
          .resolve(LlamaArguments.modelFile(artifact));
    } catch (StoreException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException(e.getMessage());
      }
      throw e;
    }
  }

  private Server adoptOrStart(List<String> arguments) throws IOException, InterruptedException {
    Optional<ServerRecord> earlier = folder.read().filter(record -> record.process().isAlive());
    if (earlier.isPresent()) {
      if (earlier.get().command().equals(arguments)) {
        running.add(earlier.get().process());
        return new Server(earlier.get(), null);
      }
      earlier.get().process().end(DeploymentFailedException::new);
    }
    running.removeIf(process -> !process.isAlive());
    folder.create();
    int port = freePort();
    List<String> line = new ArrayList<>(arguments);
    line.addAll(List.of("--port", Integer.toString(port)));
    try (HeldProcess held = HeldProcess.start(line, folder.log(), options.detached())) {
      ProcessId process =
          ProcessId.of(held.process().pid())
              .orElseThrow(() -> new IOException("llama-server ended as it started"));
      ServerRecord record =
          new ServerRecord(process, port, arguments, Readiness.isClassifier(request));
      folder.write(record);
      running.add(process);
      held.release();
      return new Server(record, held.process());
    }
  }

  private Endpoint awaitAnswer(Server server) throws InterruptedException {
    Endpoint endpoint = server.record().endpoint(request.name());
    LogFollower log = new LogFollower(folder.log(), listener::onLog);
    long deadline = System.nanoTime() + options.startTimeout().toNanos();
    try (Readiness readiness = new Readiness(Credentials.environment())) {
      ServedModel model = awaitLoaded(server, readiness, log, deadline);
      Readiness.requireContext(request, model.contextLength().orElse(0), "llama-server");
      listener.onPhase(Phase.CHECKING, endpoint.url().toString());
      readiness.answer(
          endpoint,
          server.record().classifier(),
          request.generation().bestOf(),
          Duration.ofNanos(Math.max(deadline - System.nanoTime(), LISTING_TIMEOUT.toNanos())));
      log.poll();
      return endpoint;
    } catch (InferenceException e) {
      String reason =
          exit(server, e.reason() == Reason.DISCONNECTED)
              .orElse("llama-server loaded the model but did not answer: " + e.getMessage());
      throw new DeploymentFailedException(reason, log.tail(), e);
    }
  }

  private ServedModel awaitLoaded(
      Server server, Readiness readiness, LogFollower log, long deadline)
      throws InterruptedException {
    Endpoint endpoint = server.record().endpoint(request.name());
    while (true) {
      try {
        return readiness.listed(endpoint, LISTING_TIMEOUT);
      } catch (InferenceException notYet) {
        log.poll();
        Optional<String> exit = exit(server, false);
        if (exit.isPresent()) {
          throw new DeploymentFailedException(exit.get(), log.tail(), null);
        }
        if (System.nanoTime() - deadline > 0) {
          throw new DeploymentFailedException(
              "llama-server was not ready within %d s. Raise startTimeout if it was still loading."
                  .formatted(options.startTimeout().toSeconds()),
              log.tail(),
              notYet);
        }
        Thread.sleep(POLL_MILLIS);
      }
    }
  }

  /** How the server ended, if it has. A dying server drops its connections before it is gone. */
  private static Optional<String> exit(Server server, boolean dying) throws InterruptedException {
    boolean gone = !server.record().process().isAlive();
    Process child = server.child();
    if (child != null
        && (gone || dying)
        && child.waitFor(EXIT_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
      int code = child.exitValue();
      return Optional.of(
          "llama-server exited with code %d%s before it answered.".formatted(code, signal(code)));
    }
    return gone ? Optional.of("llama-server exited before it answered.") : Optional.empty();
  }

  private static String signal(int code) {
    return switch (code) {
      case 132 -> " (illegal instruction: it was built for another CPU)";
      case 134 -> " (aborted)";
      case 137 -> " (killed, perhaps for lack of memory)";
      case 139 -> " (segmentation fault)";
      default -> "";
    };
  }

  private static boolean hangs(Exception failure) {
    return failure.getCause() instanceof InferenceException cause
        && cause.reason() == Reason.TIMEOUT;
  }

  /** Another program can take a free port before the server binds it. */
  private static boolean lostThePort(Exception failure) {
    return failure instanceof DeploymentFailedException failed
        && failed.logTail().stream().anyMatch(line -> line.contains("couldn't bind"));
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
