package dev.modelberth.examples.bench;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.FollowUp;
import dev.modelberth.Modelberth;
import dev.modelberth.Pipeline;
import dev.modelberth.Stages;
import dev.modelberth.pipeline.Lifetime;
import dev.modelberth.pipeline.Reclaimer;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.Stage;
import dev.modelberth.pipeline.StageContext;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.stress.Verdict;
import dev.modelberth.submission.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/**
 * One host of the soak, until it is killed. Its stand-in stages create files where real ones would
 * create Jobs and deployments. One submission in ten misses its gate.
 */
public final class SoakHost {
  static final String SERVER = "server-";

  private static final StageKey<String> UPLOADED = StageKey.of("soak.uploaded", String.class);
  private static final StageKey<String> DEPLOYED = StageKey.of("soak.deployed", String.class);
  private static final StageKey<Double> QUALITY = StageKey.of("soak.quality", Double.class);
  static final StageKey<Double> SCORE = StageKey.of("soak.score", Double.class);
  private static final long STAGE_MILLIS = 20;

  private SoakHost() {}

  /**
   * Arguments: the JDBC URL, the folder of things, this host's number, the hosts and the
   * submissions.
   */
  public static void main(String[] args) throws InterruptedException {
    Pipeline pipeline = pipeline(Path.of(args[1]));
    try (HikariDataSource pool = pool(args[0]);
        Modelberth berth =
            Modelberth.builder()
                .dataSource(pool)
                .pipeline(pipeline)
                .workers(8)
                .limit("upload", 12)
                .lease(Duration.ofSeconds(10))
                .open()) {
      // A restarted host does not know how far it got, and submits its whole share again.
      for (int i = Integer.parseInt(args[2]);
          i < Integer.parseInt(args[4]);
          i += Integer.parseInt(args[3])) {
        berth.submit(
            Submission.of("soak/model").label("number", String.valueOf(i)).build(),
            pipeline,
            "soak " + i);
      }
      while (ProcessHandle.current().parent().filter(parent -> parent.pid() != 1).isPresent()) {
        berth.maintain();
        Thread.sleep(1000);
      }
    }
  }

  static HikariDataSource pool(String url) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    return pool;
  }

  static boolean isGood(Submission submission) {
    return Integer.parseInt(submission.labels().getOrDefault("number", "0")) % 10 != 0;
  }

  private static Pipeline pipeline(Path things) {
    Reclaimer delete = resource -> Files.deleteIfExists(things.resolve(resource.name()));
    return Pipeline.builder("soak")
        .stage(
            Stage.named("upload")
                .produces(UPLOADED)
                .reclaimer("file", delete)
                .options(options -> options.withLimit("upload", Lifetime.STAGE))
                .run(context -> create(context, things, "job-", Lifetime.STAGE)))
        .stage(
            Stage.named("deploy")
                .needs(UPLOADED)
                .produces(DEPLOYED)
                .validIf((name, values) -> Files.exists(things.resolve(name)))
                .run(context -> create(context, things, SERVER, Lifetime.DEPLOYMENT)))
        .stage(
            Stage.named("check")
                .needs(DEPLOYED)
                .produces(QUALITY)
                .run(context -> work(isGood(context.get(Stages.SUBMISSION)) ? 1 : 0)))
        .gate(QUALITY, quality -> Verdict.atLeast(quality, 0.5))
        .followUp(
            FollowUp.of(
                Stage.named("score").needs(DEPLOYED).produces(SCORE).run(context -> work(1))))
        .build();
  }

  private static String create(StageContext context, Path things, String prefix, Lifetime lifetime)
      throws IOException, InterruptedException {
    String name = prefix + context.submissionId();
    context.own(Resource.of("file", name), lifetime);
    Files.writeString(things.resolve(name), "", CREATE, APPEND);
    Thread.sleep(STAGE_MILLIS);
    return name;
  }

  private static double work(double result) throws InterruptedException {
    Thread.sleep(STAGE_MILLIS);
    return result;
  }
}
