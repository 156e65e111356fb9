package dev.modelberth.deploy;

import dev.modelberth.deploy.internal.LlamaArguments;
import dev.modelberth.deploy.internal.Readiness;
import dev.modelberth.inference.Credentials;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.internal.ProcessId;
import dev.modelberth.source.ModelInfo;
import dev.modelberth.store.ArtifactFormat;
import dev.modelberth.store.ArtifactStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves GGUF artifacts with llama.cpp's {@code llama-server}, as child processes on loopback.
 *
 * <p>Each server's pid and start time are noted in the request's work folder before it may run, and
 * its output goes to {@code server.log} there. So after a crash another process on this machine can
 * adopt or end it, and never takes a stranger's process for it.
 */
public final class LlamaCpp implements Deployer, SharingDeployer {
  static final String KIND = "llama-cpp";

  private static final Logger log = LoggerFactory.getLogger(LlamaCpp.class);
  private static final String MACHINE = "machine";
  private static final String WORK_FOLDER = "work_folder";
  private static final Duration ANSWER_TIMEOUT = Duration.ofMinutes(1);

  private final LlamaOptions options;
  private final Set<ProcessId> running = ConcurrentHashMap.newKeySet();

  private LlamaCpp(LlamaOptions options) {
    this.options = options;
  }

  /** Runs the {@code llama-server} that is on the PATH. */
  public static LlamaCpp local() {
    return builder().build();
  }

  /** Starts a deployer with other options. */
  public static Builder builder() {
    return new Builder();
  }

  @Override
  public String kind() {
    return KIND;
  }

  @Override
  public boolean endsWithHost() {
    return !options.detached();
  }

  @Override
  public DeploymentPlan plan(DeploymentRequest request) {
    return DeploymentPlan.of(List.of(new LlamaCommand(options, request).describe()), List.of());
  }

  @Override
  public DeploymentRef locate(DeploymentRequest request) {
    return ref(request.name(), request.owner(), request.workFolder());
  }

  /**
   * {@inheritDoc} A new server that fails to come up, or is interrupted, is ended. Its log stays.
   */
  @Override
  public Deployment deploy(DeploymentRequest request, DeploymentListener listener)
      throws InterruptedException {
    DeploymentRef ref = locate(request);
    return Deployment.of(
        ref, new LlamaStart(options, request, folder(ref), listener, running).run());
  }

  @Override
  public boolean isServing(DeploymentRef ref) throws InterruptedException {
    Optional<ServerRecord> server = folder(ref).read().filter(found -> found.process().isAlive());
    if (server.isEmpty()) {
      return false;
    }
    try (Readiness readiness = new Readiness(Credentials.environment())) {
      return readiness.isServing(
          server.get().endpoint(ref.name()), server.get().classifier(), ANSWER_TIMEOUT);
    }
  }

  /** Ends the process. Its log and any fetched weights stay. */
  @Override
  public void stop(DeploymentRef ref) throws InterruptedException {
    end(folder(ref), false);
  }

  /** Ends the process, and deletes its log and any fetched weights. */
  @Override
  public void teardown(DeploymentRef ref) throws InterruptedException {
    end(folder(ref), true);
  }

  @Override
  public boolean reaches(DeploymentRef ref) {
    return ref.kind().equals(KIND) && options.machine().equals(ref.attributes().get(MACHINE));
  }

  @Override
  public List<DeploymentRef> list(String owner, Path workFolder) {
    return ServerFolder.names(workFolder, owner, options.machine()).stream()
        .map(name -> ref(name, owner, workFolder))
        .toList();
  }

  @Override
  public Optional<String> whyNotShared(
      ModelInfo model, ArtifactFormat format, ArtifactStore store) {
    return store.localPath("").isPresent()
        ? Optional.empty()
        : Optional.of(
            "Each new llama-server would fetch the base again, as the store is not a folder.");
  }

  @Override
  public boolean loadsWhileServing() {
    return false;
  }

  @Override
  public Endpoint adapterEndpoint(Endpoint server, List<String> started, String adapter) {
    if (!started.contains(adapter)) {
      throw new IllegalArgumentException(server + " was not started with " + adapter + ".");
    }
    return LlamaArguments.applying(server, started.indexOf(adapter), 1);
  }

  /** The file that holds the server's output, until it is torn down. */
  public Path logFile(DeploymentRef ref) {
    return folder(ref).log();
  }

  /**
   * Ends the servers that this deployer started or adopted, unless it is detached. They are then
   * stopped deployments. The deployer can be used again.
   */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    for (ProcessId process : List.copyOf(running)) {
      try {
        if (!options.detached()) {
          process.end(DeploymentFailedException::new);
        }
        running.remove(process);
      } catch (InterruptedException e) {
        interrupted = true;
      } catch (RuntimeException e) {
        log.warn("Could not end llama-server (pid {})", process.pid(), e);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void end(ServerFolder folder, boolean delete) throws InterruptedException {
    if (!folder.exists()) {
      return;
    }
    folder.exclusively(
        () -> {
          Optional<ServerRecord> server = folder.read();
          if (server.isPresent()) {
            server.get().process().end(DeploymentFailedException::new);
            running.remove(server.get().process());
          }
          if (delete) {
            folder.delete();
          }
          return server;
        });
  }

  private DeploymentRef ref(String name, String owner, Path workFolder) {
    String folder = workFolder.toAbsolutePath().normalize().toString();
    return new DeploymentRef(
        KIND, name, owner, Map.of(MACHINE, options.machine(), WORK_FOLDER, folder));
  }

  private ServerFolder folder(DeploymentRef ref) {
    if (!reaches(ref)) {
      throw new DeploymentOutOfReachException(
          "%s was deployed by %s on %s, and this is %s on %s. Manage it from there."
              .formatted(
                  ref.name(),
                  ref.kind(),
                  ref.attributes().getOrDefault(MACHINE, "another system"),
                  KIND,
                  options.machine()));
    }
    return new ServerFolder(
        Path.of(ref.attribute(WORK_FOLDER)), ref.owner(), options.machine(), ref.name());
  }

  /** Builds a {@link LlamaCpp}. */
  public static final class Builder {
    private static final Set<String> RESERVED =
        Set.of("-m", "--model", "-a", "--alias", "--host", "--port", "-np", "--parallel");

    private Path executable = Path.of("llama-server");
    private OptionalInt slots = OptionalInt.empty();
    private OptionalInt threads = OptionalInt.empty();
    private List<String> arguments = List.of();
    private Duration startTimeout = Duration.ofMinutes(10);
    private boolean detached;
    private String machine = MachineName.local();

    private Builder() {}

    /** The program: a path, or a bare name to find on the PATH. */
    public Builder executable(Path executable) {
      this.executable = executable;
      return this;
    }

    /** How many candidates are generated at once; by default 4, or best-of if that is more. */
    public Builder slots(int slots) {
      this.slots = positive("slots", slots);
      return this;
    }

    /** The server's compute threads; by default its own choice. */
    public Builder threads(int threads) {
      this.threads = positive("threads", threads);
      return this;
    }

    /** More options for llama-server, such as {@code "--n-gpu-layers", "20"}. They come last. */
    public Builder arguments(String... arguments) {
      for (String argument : arguments) {
        if (RESERVED.contains(argument)) {
          throw new IllegalArgumentException(
              argument + " can't be passed on: LlamaCpp sets the model, address and slots.");
        }
      }
      this.arguments = List.of(arguments);
      return this;
    }

    /** How long a server may take from its start to its first answer; 10 minutes by default. */
    public Builder startTimeout(Duration startTimeout) {
      this.startTimeout = startTimeout;
      return this;
    }

    /** Whether servers outlive {@link LlamaCpp#close()} and this JVM. Off by default. */
    public Builder detached(boolean detached) {
      this.detached = detached;
      return this;
    }

    /**
     * The name by which references tell this machine from others; by default from its host name.
     * Set it where that changes, as on a laptop. No two machines may share one.
     */
    public Builder machine(String name) {
      this.machine = DeploymentRequest.requireName("machine", name);
      return this;
    }

    /** The deployer. */
    public LlamaCpp build() {
      return new LlamaCpp(
          new LlamaOptions(executable, slots, threads, arguments, startTimeout, detached, machine));
    }

    private static OptionalInt positive(String what, int value) {
      if (value < 1) {
        throw new IllegalArgumentException(what + " must be at least 1, not " + value + ".");
      }
      return OptionalInt.of(value);
    }
  }
}
