package dev.modelberth.examples.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.examples.bench.OutageWorld.Outage;
import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.LoopbackHub;
import dev.modelberth.fixtures.TinyModels;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Two hosts release, redeploy and chat while, at random, one is killed, a model server dies, the
 * disk fills, or the database, store, Hub, cluster or network goes away. PostgreSQL is real.
 */
public final class OutageSoak {
  private static final Duration LENGTH = Duration.ofSeconds(90);
  private static final Duration TO_SETTLE = Duration.ofMinutes(3);

  private final Random random = new Random(1);
  private final List<Process> hosts = new ArrayList<>();
  private final Map<String, Integer> faults = new TreeMap<>();
  private final AtomicLong replies = new AtomicLong();
  private final LoopbackHub hub = LoopbackHub.start();
  private final HttpServer gateway =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final String adminUrl;
  private final String url;
  private final OutageWorld world;

  private OutageSoak(String adminUrl, Path folder) throws IOException {
    this.adminUrl = adminUrl;
    this.url = adminUrl.replace("/postgres?", "/outages?");
    this.world = new OutageWorld(folder, "http://127.0.0.1:" + gateway.getAddress().getPort());
    gateway.createContext("/", this::answer);
    gateway.start();
    for (int i = 0; i < OutageHost.MODELS; i++) {
      hub.serve(
          "soak/model" + i,
          TinyModels.of(TinyModels.Family.LLAMA).seed(i).write(folder.resolve("model" + i)));
    }
    hub.fault(
        exchange -> {
          if (world.isOut(Outage.HUB)) {
            exchange.sendResponseHeaders(503, -1);
          }
          return exchange.getResponseCode() > 0;
        });
  }

  /** Arguments: the JDBC URL of a server's {@code postgres} database, and an empty folder. */
  public static void main(String[] args) throws Exception {
    OutageSoak soak = new OutageSoak(args[0], Path.of(args[1]));
    try {
      soak.administer("CREATE DATABASE outages");
      soak.disturb();
      soak.verify();
    } finally {
      soak.hosts.forEach(Process::destroyForcibly);
      soak.gateway.stop(0);
      soak.hub.close();
    }
  }

  private void disturb() throws IOException, InterruptedException, SQLException {
    hosts.addAll(List.of(startHost(), startHost()));
    Thread.sleep(8000);
    for (long end = System.nanoTime() + LENGTH.toNanos(); System.nanoTime() - end < 0; ) {
      int choice = random.nextInt(Outage.values().length + 2);
      List<String> running = world.all("running");
      if (choice < Outage.values().length) {
        takeAway(List.of(Outage.values()).get(choice), 500 + random.nextInt(2000));
      } else if (choice == Outage.values().length) {
        int victim = random.nextInt(hosts.size());
        hosts.get(victim).destroyForcibly().waitFor();
        hosts.set(victim, startHost());
        faults.merge("host kills", 1, Integer::sum);
      } else if (!running.isEmpty()) {
        world.set("running", running.get(random.nextInt(running.size())), false);
        faults.merge("server kills", 1, Integer::sum);
      }
      Thread.sleep(500 + random.nextInt(1000));
    }
    world.set("out", "USERS", true);
  }

  private void takeAway(Outage outage, int millis) throws InterruptedException, SQLException {
    faults.merge(outage.name(), 1, Integer::sum);
    world.set("out", outage, true);
    if (outage == Outage.DATABASE) {
      administer("ALTER DATABASE outages ALLOW_CONNECTIONS false");
      administer(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'outages'");
    }
    Thread.sleep(millis);
    administer("ALTER DATABASE outages ALLOW_CONNECTIONS true");
    world.set("out", outage, false);
  }

  private void verify() throws InterruptedException {
    try (HikariDataSource pool = SoakHost.pool(url);
        Modelberth berth =
            Modelberth.builder().home(world.folder().resolve("home")).dataSource(pool).open()) {
      long end = System.nanoTime() + TO_SETTLE.toNanos();
      for (List<String> wrong = untrue(berth); !wrong.isEmpty(); wrong = untrue(berth)) {
        require(System.nanoTime() - end < 0, wrong);
        Thread.sleep(1000);
      }
      long passed = 0;
      long failed = 0;
      for (StoredSubmission stored : submissions(berth)) {
        List<StatusChange> history = berth.submissions().history(stored.id());
        long passes =
            history.stream().filter(change -> change.reason().startsWith("passed")).count();
        long removals = serversOf(stored, "removed").size();
        boolean asked = world.has("asked", stored.id());
        require(
            removals <= Math.max(0, passes - 1) + (asked ? 1 : 0),
            stored + " lost a healthy server: " + history);
        require(
            passes == 0 || asked || stored.status() == SubmissionStatus.DEPLOYED,
            stored + " left service unasked: " + history);
        passed += Math.max(0, passes - 1);
        failed += history.stream().filter(change -> change.reason().contains("serves on")).count();
      }
      require(passed > 0 && failed > 0 && replies.get() > 0, "too little happened");
      System.out.printf(
          "%d submissions, %d redeploys that passed and %d that did not, and %d replies, through %s.%n"
              + "No healthy deployment was removed unasked, every status is true, and nothing leaked.%n",
          submissions(berth).size(), passed, failed, replies.get(), faults);
    }
  }

  /** What has yet to be put right. */
  private List<String> untrue(Modelberth berth) {
    List<String> wrong = new ArrayList<>();
    berth.operations().openRuns().forEach(run -> wrong.add(run + " is open"));
    berth.operations().leaks().forEach(leak -> wrong.add(leak.toString()));
    for (StoredSubmission stored : submissions(berth)) {
      int expected = stored.status() == SubmissionStatus.DEPLOYED ? 1 : 0;
      if (serversOf(stored, "defined").size() != expected
          || serversOf(stored, "running").size() != expected) {
        wrong.add(
            stored
                + " has "
                + serversOf(stored, "defined")
                + ", of which "
                + serversOf(stored, "running")
                + " run");
      } else if (expected == 1 && wrong.isEmpty()) {
        String replied = berth.chat(stored.id()).reply(OutageHost.HELLO).text();
        require(
            serversOf(stored, "running").contains(replied), stored + " is answered by " + replied);
      }
    }
    return wrong;
  }

  private List<String> serversOf(StoredSubmission stored, String kind) {
    return world.all(kind).stream()
        .filter(name -> name.matches(stored.id() + "([- ].*)?"))
        .toList();
  }

  private static List<StoredSubmission> submissions(Modelberth berth) {
    return berth.submissions().list(SubmissionQuery.all().withLimit(10_000));
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String name = exchange.getRequestURI().getPath().split("/", -1)[1];
      if (!world.has("running", name) || world.isOut(Outage.NETWORK)) {
        exchange.sendResponseHeaders(503, -1);
        return;
      }
      world.set("served", name, true);
      replies.incrementAndGet();
      byte[] body = "{\"choices\":[{\"text\":\"%s\"}]}".formatted(name).getBytes(UTF_8);
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private Process startHost() throws IOException {
    return JavaProcess.of(
            OutageHost.class, url, world.folder().toString(), world.gateway(), hub.url())
        .redirectError(
            ProcessBuilder.Redirect.appendTo(world.folder().resolve("hosts.log").toFile()))
        .start();
  }

  private void administer(String sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(adminUrl);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static void require(boolean holds, Object otherwise) {
    if (!holds) {
      throw new IllegalStateException("The soak failed: " + otherwise);
    }
  }
}
