package dev.modelberth.examples.cli;

import dev.modelberth.Stages;
import dev.modelberth.deploy.LlamaCpp;
import dev.modelberth.pipeline.Run;
import dev.modelberth.pipeline.RunResult;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Sees a run and its follow-ups to their end, and reports them. Ctrl-C or SIGTERM cancels the run,
 * which removes what it created before the process ends.
 */
abstract class RunCommand extends Subcommand {
  private static final Duration CLEAN_UP_TIME = Duration.ofMinutes(1);

  final int follow(Home home, Run run, boolean keep) {
    CountDownLatch reported = new CountDownLatch(1);
    Thread hook = new Thread(() -> cancel(run, reported));
    Runtime.getRuntime().addShutdownHook(hook);
    try {
      RunResult result = run.await();
      List<RunResult> followUps = run.followUps().stream().map(Run::await).toList();
      RunReport report =
          new RunReport(result, followUps, home.submissions().get(run.submissionId()).status());
      if (json()) {
        print(report.json());
      } else {
        report.print(out(), err());
      }
      boolean local =
          result
              .find(Stages.DEPLOYMENT)
              .filter(deployment -> LlamaCpp.local().reaches(deployment.ref()))
              .isPresent();
      if (result.succeeded() && local && !keep) {
        home.submissions().teardown(run.submissionId(), "submitted without --keep");
        err().println("The local server is torn down. Submit with --keep to leave it running.");
      }
      return report.exitCode();
    } finally {
      reported.countDown();
      removeUnlessRunning(hook);
    }
  }

  private static void cancel(Run run, CountDownLatch reported) {
    run.cancel();
    run.followUps().forEach(Run::cancel);
    try {
      boolean unused = reported.await(CLEAN_UP_TIME.toSeconds(), TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static void removeUnlessRunning(Thread hook) {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException shuttingDown) {
      // The hook is what ended the run.
    }
  }
}
