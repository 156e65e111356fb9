package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.MaintenanceReport;
import dev.modelberth.MaintenanceReport.Action;
import dev.modelberth.MaintenanceReport.Kind;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.arena.BradleyTerry;
import dev.modelberth.arena.RetirementPolicy;
import dev.modelberth.pipeline.Run;
import java.time.Duration;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "maintain",
    description =
        "Finish abandoned runs, restart dead servers, refit the ratings, retire models and remove orphans.",
    sortOptions = false)
final class MaintainCommand extends Subcommand {
  private final RetirementPolicy.Builder policy = RetirementPolicy.builder();

  @Option(names = "--preview", description = "Say what would be done, and change nothing.")
  private boolean preview;

  @Mixin private RatingOptions ratings = new RatingOptions();

  @Option(names = "--budget", paramLabel = "N", description = "Battles a model gets. Default: 5000")
  void budget(long battles) {
    policy.battleBudget(battles);
  }

  @Option(names = "--keep-top", paramLabel = "N", description = "Spare the best N. Default: 3")
  void keepTop(int models) {
    policy.keepTop(models);
  }

  @Option(
      names = "--teardown-after",
      paramLabel = "TIME",
      description = "Tear down what has been inactive this long. Default: 3d")
  void teardownAfter(Duration grace) {
    policy.teardownAfter(grace);
  }

  @Option(
      names = "--remove-artifacts-after",
      paramLabel = "TIME",
      description = "Remove artifacts that nothing has used for this long. Default: never")
  void removeArtifactsAfter(Duration unused) {
    policy.removeArtifactsAfter(unused);
  }

  @Override
  public Integer call() {
    try (Home home = Home.open(this, this::configure)) {
      // A misspelt anchor would otherwise be taken for one that has yet to fight.
      ratings.method().flatMap(BradleyTerry::anchor).ifPresent(home.submissions()::get);
      home.registerAll();
      MaintenanceReport report =
          preview ? home.berth().previewMaintenance() : home.berth().maintain();
      if (!preview) {
        report.actions(Kind.TOOK_OVER).forEach(run -> finish(home.berth().run(run.subject())));
        report
            .actions(Kind.RESTARTED)
            .forEach(model -> home.submissions().runs(model.subject()).forEach(Run::await));
      }
      show(report);
      return report.actions(Kind.FAILED).isEmpty() ? Exit.OK : Exit.FAILED;
    }
  }

  private ModelberthBuilder configure(ModelberthBuilder builder) {
    ratings.method().ifPresent(builder::ratings);
    return builder.retirement(policy.build());
  }

  /** This process is the run's host now, and leaving would abandon it again. */
  private static void finish(Run run) {
    run.await();
    run.followUps().forEach(Run::await);
  }

  private void show(MaintenanceReport report) {
    if (json()) {
      ObjectNode result = object().put("preview", preview);
      ArrayNode actions = result.putArray("actions");
      for (Action action : report.actions()) {
        actions
            .addObject()
            .put("kind", action.kind().name().toLowerCase(Locale.ROOT))
            .put("subject", action.subject())
            .put("detail", action.detail().isEmpty() ? null : action.detail());
      }
      print(result);
    } else if (report.actions().isEmpty()) {
      out().println("Nothing to do.");
    } else {
      report.actions().forEach(action -> out().println((preview ? "preview: " : "") + action));
    }
  }
}
