package dev.modelberth.examples.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.route.Routes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * Two host processes promote, redeploy and roll back a route under 32 clients, while a host and a
 * candidate's server are killed. PostgreSQL and llama-server are real, and the model is tiny.
 */
public final class RouteSoak {
  private static final int CLIENTS = 32;

  private final String url;
  private final Path folder;
  private final Routes routes;
  private final Process[] hosts = new Process[2];
  private final RouteClients clients = new RouteClients();
  private final Set<String> deployed = new HashSet<>();
  private final Map<String, Integer> done = new TreeMap<>();

  private RouteSoak(String url, Path folder, Routes routes) {
    this.url = url;
    this.folder = folder;
    this.routes = routes;
  }

  /** Arguments: a JDBC URL, an empty folder, and the number of rounds. */
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[1]).toRealPath();
    TinyModels.llama(folder.resolve("pony"));
    try (HikariDataSource pool = SoakHost.pool(args[0]);
        Modelberth observer =
            Modelberth.builder().home(folder.resolve("home")).dataSource(pool).open()) {
      RouteSoak soak = new RouteSoak(args[0], folder, observer.routes());
      try {
        soak.run(Integer.parseInt(args[2]));
        require(
            observer.operations().leaks().isEmpty()
                && soak.servers("").count() == soak.deployed.size(),
            "a server leaked");
      } finally {
        Stream.of(soak.hosts).filter(Objects::nonNull).forEach(Process::destroyForcibly);
        soak.servers("").forEach(ProcessHandle::destroyForcibly);
      }
    }
  }

  private void run(int rounds) throws IOException, InterruptedException {
    startHost(0);
    startHost(1);
    deployed.add(tell(0, "submit quick"));
    succeed(tell(0, "await " + deployed.iterator().next()));
    long start = System.nanoTime();
    try (clients) {
      clients.start(CLIENTS);
      for (int round = 0; round < rounds; round++) {
        round(round);
      }
    }
    System.out.printf(
        "%d clients for %.0f s, through %s%n%s%nFailed replies from a living host: %d%n",
        CLIENTS, (System.nanoTime() - start) / 1e9, done, clients.counts, clients.failures.size());
    require(clients.failures.isEmpty(), clients.failures.stream().limit(10).toList());
  }

  private void round(int round) throws IOException, InterruptedException {
    int host = round % 2;
    if (round % 10 == 1) {
      change("candidates' servers killed", () -> promoteAndKillTheServer(host));
    }
    String before = stable();
    while (stable().equals(before)) {
      change("promotions", () -> promote(host, round % 10 == 2));
    }
    String promoted = stable();
    // Back and forth, so that the next promotion replaces a release that has been redeployed.
    change("rollbacks", () -> tell(1 - host, "rollback"));
    change("moves by hand", () -> tell(host, "point " + promoted));
    change("redeploys", () -> succeed(tell(1 - host, "redeploy " + promoted)));
    for (String id : Set.copyOf(deployed)) {
      if (!id.equals(before) && !id.equals(promoted)) {
        change("teardowns", () -> deployed.remove(tell(host, "teardown " + id)));
      }
    }
  }

  private void promote(int host, boolean killsTheHost) throws IOException, InterruptedException {
    String id = tell(host, killsTheHost ? "submit slow" : "submit quick");
    String outcome;
    if (killsTheHost) {
      awaitTraffic(id);
      clients.targets.get(host).dead().set(true);
      hosts[host].destroyForcibly().waitFor();
      done.merge("hosts killed in a promotion", 1, Integer::sum);
      outcome = tell(1 - host, "resume " + id);
      startHost(host);
    } else {
      outcome = tell(host, "await " + id);
    }
    if (outcome.contains("The candidate is worse")) {
      System.out.println(id + ": " + outcome);
      done.merge("of which rolled back as worse", 1, Integer::sum);
    } else {
      succeed(outcome);
      deployed.add(id);
    }
  }

  private void promoteAndKillTheServer(int host) throws IOException, InterruptedException {
    String id = tell(host, "submit slow");
    awaitTraffic(id);
    clients.killed.add(id);
    servers("--alias " + id + " ").findAny().orElseThrow().destroyForcibly();
    String outcome = tell(host, "await " + id);
    System.out.println(id + ": " + outcome);
    require(outcome.contains("failures"), "a dead candidate was not rolled back for its failures");
  }

  private void awaitTraffic(String candidate) throws InterruptedException {
    while (!routes.get(RouteHost.ROUTE).releases().contains(candidate)
        || routes.compare(RouteHost.ROUTE).candidateReplies() == 0) {
      Thread.sleep(50);
    }
  }

  private interface Change {
    void make() throws IOException, InterruptedException;
  }

  /** Once a change has returned, every host must answer from the stable release alone. */
  private void change(String kind, Change change) throws IOException, InterruptedException {
    clients.settled.set(Optional.empty());
    change.make();
    done.merge(kind, 1, Integer::sum);
    clients.settled.set(Optional.of(stable()));
    Thread.sleep(200);
  }

  private String stable() {
    return routes.get(RouteHost.ROUTE).stable();
  }

  /** The model servers that this soak's hosts have started. */
  private Stream<ProcessHandle> servers(String argument) {
    return ProcessHandle.allProcesses()
        .filter(
            process ->
                process
                    .info()
                    .commandLine()
                    .filter(
                        line ->
                            line.contains(folder.resolve("artifacts").toString())
                                && (line + " ").contains(argument))
                    .isPresent());
  }

  private void startHost(int host) throws IOException {
    hosts[host] =
        JavaProcess.of(RouteHost.class, url, folder.toString())
            .redirectOutput(ProcessBuilder.Redirect.PIPE)
            .redirectError(ProcessBuilder.Redirect.appendTo(folder.resolve("hosts.log").toFile()))
            .start();
    clients.targets.set(host, new RouteClients.Target(hear(host), new AtomicBoolean()));
  }

  private String tell(int host, String command) throws IOException {
    hosts[host].outputWriter(UTF_8).append(command).append('\n').flush();
    return hear(host);
  }

  private String hear(int host) throws IOException {
    String line = hosts[host].inputReader(UTF_8).readLine();
    require(line != null, "a host ended. See " + folder.resolve("hosts.log"));
    return line;
  }

  private static void succeed(String outcome) {
    require(outcome.startsWith(RunStatus.SUCCEEDED.toString()), outcome);
  }

  private static void require(boolean holds, Object otherwise) {
    if (!holds) {
      throw new IllegalStateException("The soak failed: " + otherwise);
    }
  }
}
