package dev.modelberth.examples.bench;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Three hosts share 1,000 submissions on PostgreSQL, while one after another is killed. */
public final class Soak {
  private static final int HOSTS = 3;
  private static final int SUBMISSIONS = 1000;
  private static final Duration GIVE_UP = Duration.ofMinutes(15);

  private final String url;
  private final Path things;
  private final Modelberth berth;

  private Soak(String url, Path things, Modelberth berth) {
    this.url = url;
    this.things = things;
    this.berth = berth;
  }

  /** Arguments: the JDBC URL of an empty database, and an empty folder. */
  public static void main(String[] args) throws IOException, InterruptedException {
    try (HikariDataSource pool = SoakHost.pool(args[0]);
        Modelberth berth = Modelberth.builder().dataSource(pool).open()) {
      Soak soak = new Soak(args[0], Path.of(args[1]), berth);
      soak.killUntilDone();
      soak.verify();
      soak.timeAStage();
    }
  }

  private void killUntilDone() throws IOException, InterruptedException {
    Random random = new Random(1);
    List<Process> hosts = new ArrayList<>();
    long started = System.nanoTime();
    int kills = 0;
    try {
      for (int i = 0; i < HOSTS; i++) {
        hosts.add(start(i));
      }
      long nextKill = started + Duration.ofSeconds(5).toNanos();
      while (!berth.operations().openRuns().isEmpty() || submissions().size() < SUBMISSIONS) {
        require(
            System.nanoTime() - started < GIVE_UP.toNanos(), "the runs did not end in " + GIVE_UP);
        Thread.sleep(500);
        if (System.nanoTime() - nextKill > 0) {
          int victim = random.nextInt(HOSTS);
          hosts.get(victim).destroyForcibly().waitFor();
          hosts.set(victim, start(victim));
          kills++;
          nextKill = System.nanoTime() + Duration.ofMillis(2000 + random.nextInt(2000)).toNanos();
        }
      }
    } finally {
      hosts.forEach(Process::destroyForcibly);
    }
    double seconds = (System.nanoTime() - started) / 1e9;
    long runs =
        submissions().stream()
            .mapToLong(stored -> berth.submissions().runs(stored.id()).size())
            .sum();
    System.out.printf(
        Locale.ROOT,
        "%d submissions on %d hosts in %.1f s, with %d kills: %d runs, %.1f a second%n",
        SUBMISSIONS,
        HOSTS,
        seconds,
        kills,
        runs,
        runs / seconds);
  }

  private Process start(int number) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    // A host lives for seconds, too short for the optimising compiler to pay for itself.
    return new ProcessBuilder(
            java,
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            System.getProperty("java.class.path"),
            SoakHost.class.getName(),
            url,
            things.toString(),
            String.valueOf(number),
            String.valueOf(HOSTS),
            String.valueOf(SUBMISSIONS))
        .inheritIO()
        .start();
  }

  private void verify() throws IOException {
    Set<String> expected = new TreeSet<>();
    long resumed = 0;
    require(
        submissions().size() == SUBMISSIONS, "there are " + submissions().size() + " submissions");
    for (StoredSubmission stored : submissions()) {
      boolean good = SoakHost.isGood(stored.submission());
      List<RunEvent> events = berth.submissions().events(stored.id());
      List<RunStatus> ends = events.stream().flatMap(event -> event.status().stream()).toList();
      require(
          ends.equals(
              good
                  ? List.of(RunStatus.SUCCEEDED, RunStatus.SUCCEEDED)
                  : List.of(RunStatus.REJECTED)),
          stored + " ended as " + ends);
      long results = events.stream().filter(event -> event.result().isPresent()).count();
      require(results == (good ? 5 : 4), stored + " recorded " + results + " stages");
      resumed += events.stream().filter(event -> event.type() == RunEvent.Type.RUN_RESUMED).count();
      if (good) {
        expected.add(SoakHost.SERVER + stored.id());
      }
    }
    try (Stream<Path> files = Files.list(things)) {
      Set<String> found =
          files.map(file -> file.getFileName().toString()).collect(Collectors.toSet());
      require(
          found.equals(expected),
          found.size() + " things exist, for " + expected.size() + " deployments");
    }
    require(berth.operations().leaks().isEmpty(), "leaks: " + berth.operations().leaks());
    System.out.printf(
        Locale.ROOT,
        "Every run ended once, after %d resumes. %d deployments exist, and nothing else.%n",
        resumed,
        expected.size());
  }

  /** Whole runs of stages that do nothing, one at a time, so submitting and ending are included. */
  private void timeAStage() {
    int stages = 10;
    Pipeline.Builder builder = Pipeline.builder("empty");
    for (int i = 0; i < stages; i++) {
      builder.stage(
          Stage.named("stage-" + i)
              .produces(StageKey.of("key-" + i, Integer.class))
              .run(context -> 0));
    }
    Pipeline pipeline = builder.build();
    double[] millis = new double[100];
    for (int i = 0; i < millis.length; i++) {
      long started = System.nanoTime();
      require(
          berth.submit(Submission.of("empty").build(), pipeline).await().succeeded(),
          "an empty run failed");
      millis[i] = (System.nanoTime() - started) / 1e6 / stages;
    }
    Arrays.sort(millis);
    System.out.printf(
        Locale.ROOT,
        "The engine costs %.2f ms a stage at the median, and %.2f ms at p90 (target: under 10).%n",
        millis[50],
        millis[90]);
  }

  private List<StoredSubmission> submissions() {
    return berth.submissions().list(SubmissionQuery.all().withLimit(2 * SUBMISSIONS));
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalStateException("The soak failed: " + otherwise);
    }
  }
}
