package dev.modelberth.examples.bench;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.format.Conversation;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.quantize.Recipe;
import dev.modelberth.source.HubSource;
import dev.modelberth.store.ArtifactStore;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * One host of {@link OutageSoak}: it maintains, chats, submits, redeploys and tears down at random.
 */
public record OutageHost(Modelberth berth, OutageWorld world, ArtifactStore store) {
  static final Conversation HELLO = Conversation.builder().user("Hello").build();
  static final int MODELS = 8;

  /** Arguments: the JDBC URL, the world's folder and gateway, and the Hub's address. */
  public static void main(String[] args) throws InterruptedException {
    OutageWorld world = new OutageWorld(Path.of(args[1]), args[2]);
    HikariDataSource pool = SoakHost.pool(args[0]);
    pool.setInitializationFailTimeout(-1);
    HubSource hub =
        HubSource.builder().endpoint(args[3]).attempts(2, Duration.ofMillis(50)).build();
    Modelberth berth =
        Modelberth.builder()
            .home(world.folder().resolve("home"))
            .dataSource(pool)
            .source(hub)
            .lease(Duration.ofSeconds(6))
            .maxCrashes(50)
            .open();
    OutageHost host = new OutageHost(berth, world, world.store());
    berth.register(host.pipeline());

    ScheduledExecutorService schedule = Executors.newScheduledThreadPool(4);
    // As the manual shows it, with nothing around it.
    var unused = schedule.scheduleWithFixedDelay(berth::maintain, 0, 500, TimeUnit.MILLISECONDS);
    unused =
        schedule.scheduleWithFixedDelay(
            () -> host.attempt(host::act), 0, 400, TimeUnit.MILLISECONDS);
    unused =
        schedule.scheduleWithFixedDelay(
            () -> host.attempt(host::chat), 0, 20, TimeUnit.MILLISECONDS);
    ProcessHandle.current().parent().orElseThrow().onExit().join();
    System.exit(0);
  }

  /** A new image one time in two. Of those, a quarter can't start. One check in five rejects. */
  private Pipeline pipeline() {
    int image = Math.max(0, ThreadLocalRandom.current().nextInt(-3, 5));
    Stage<String> check =
        Stage.named("check")
            .produces(StageKey.of("check", String.class))
            .run(
                context -> {
                  Thread.sleep(100);
                  if (ThreadLocalRandom.current().nextInt(5) == 0) {
                    context.reject("bad luck");
                  }
                  return "";
                });
    return Pipeline.builder("soak")
        .upload(Recipe.q8(), store)
        .deploy(world.deployer("image " + image, image != 4))
        .stage(check)
        .build();
  }

  private void act() {
    int choice = ThreadLocalRandom.current().nextInt(10);
    Optional<String> id = anyOf(SubmissionStatus.DEPLOYED);
    if (choice < 3 || id.isEmpty()) {
      berth.submit(
          Submission.of("soak/model" + ThreadLocalRandom.current().nextInt(MODELS)).build(),
          pipeline());
    } else if (choice < 9) {
      berth.register(pipeline());
      berth.submissions().redeploy(id.get(), "soak");
    } else {
      world.set("asked", id.get(), true);
      berth.submissions().teardown(id.get(), "soak");
    }
  }

  private void chat() {
    anyOf(SubmissionStatus.DEPLOYED, SubmissionStatus.PENDING)
        .ifPresent(id -> berth.chat(id).reply(HELLO));
  }

  private Optional<String> anyOf(SubmissionStatus... statuses) {
    List<StoredSubmission> all =
        berth.submissions().list(SubmissionQuery.all().withStatus(statuses));
    return all.isEmpty()
        ? Optional.empty()
        : Optional.of(all.get(ThreadLocalRandom.current().nextInt(all.size())).id());
  }

  @SuppressWarnings("EmptyCatch") // Calls fail during outages. The soak judges what they leave.
  private void attempt(Runnable call) {
    try {
      if (!world.has("out", "USERS")) {
        call.run();
      }
    } catch (RuntimeException expected) {
    }
  }
}
