package dev.modelberth.examples.arena;

import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.Modelberth;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.score.ClassifierScorer;
import java.io.IOException;
import java.net.BindException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Releases two submissions on this machine, and serves the {@link Site} until it is stopped. */
@Command(
    name = "scripts/arena",
    description = "A leaderboard and a blind chat between two local models, on loopback.",
    showDefaultValues = true,
    sortOptions = false)
public final class ArenaHost implements Callable<Integer> {
  private static final Duration MAINTENANCE_PERIOD = Duration.ofSeconds(30);

  @Option(names = "--port", paramLabel = "N", description = "0 takes any free port.")
  private int port = 8642;

  @Option(names = "--home", paramLabel = "DIR", description = "For the database and artifacts.")
  private Path home = Path.of(".modelberth", "arena");

  @Option(names = "--model", paramLabel = "REPO_OR_FOLDER", description = "A ChatML chat model.")
  private String model = "HuggingFaceTB/SmolLM2-135M-Instruct";

  @Option(names = "--classifier", paramLabel = "REPO_OR_FOLDER", description = "Judges safety.")
  private String classifier = ClassifierScorer.TOXIC_BERT;

  @Option(names = "--help", usageHelp = true, description = "Show this help.")
  boolean help;

  private ArenaHost() {}

  public static void main(String[] args) {
    int exit = new CommandLine(new ArenaHost()).execute(args);
    if (exit != 0) {
      System.exit(exit);
    }
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    CountDownLatch stop = new CountDownLatch(1);
    Phaser closed = new Phaser(1);
    // On Ctrl-C the JVM waits here until the model servers have been stopped.
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  stop.countDown();
                  closed.awaitAdvance(0);
                }));
    // One worker, so that no check shares the CPU with another.
    try (Modelberth berth =
            Modelberth.builder()
                .home(home)
                .workers(1)
                .minRankedBattles(5)
                .chats(chat -> chat.deadline(Duration.ofSeconds(30)))
                .listener(ArenaHost::print)
                .open();
        Site site = Site.start(berth, port)) {
      System.out.println("The arena is at " + site.url());
      new Contestants(home, model, classifier).enter(berth);
      while (!stop.await(MAINTENANCE_PERIOD.toSeconds(), TimeUnit.SECONDS)) {
        berth.maintain().actions().stream()
            .filter(action -> action.kind() != Kind.REFITTED)
            .forEach(System.out::println);
      }
      return 0;
    } catch (BindException e) {
      System.err.println("Port " + port + " is taken. Choose another with --port.");
      return 2;
    } finally {
      closed.arrive();
    }
  }

  private static void print(RunEvent event) {
    event.result().ifPresent(stage -> System.out.println(event.submissionId() + ": " + stage));
    if (event.status().isPresent() && !event.message().isEmpty()) {
      System.out.println(event.submissionId() + ": " + event);
    }
  }
}
