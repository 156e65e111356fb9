package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.Leak;
import dev.modelberth.StuckRun;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "doctor",
    description = "List stuck runs and leaked resources. Exits 1 if there are any.")
final class DoctorCommand extends Subcommand {
  @Option(
      names = "--patience",
      paramLabel = "TIME",
      description = "How long a stage may take. Default: 1h")
  private Duration patience = Duration.ofHours(1);

  @Override
  public Integer call() {
    try (Home home = Home.open(this)) {
      home.registerAll();
      List<StuckRun> stuck = home.berth().operations().stuckRuns(patience);
      List<Leak> leaks = home.berth().operations().leaks();
      boolean healthy = stuck.isEmpty() && leaks.isEmpty();
      if (json()) {
        print(describe(stuck, leaks));
      } else {
        stuck.forEach(run -> out().println("stuck   " + run));
        leaks.forEach(leak -> out().println("leaked  " + leak));
        out()
            .println(
                healthy
                    ? "No run is stuck, and nothing has leaked."
                    : "Use resume, cancel or maintain.");
      }
      return healthy ? Exit.OK : Exit.FAILED;
    }
  }

  private static ObjectNode describe(List<StuckRun> stuck, List<Leak> leaks) {
    ObjectNode json = object();
    ArrayNode runs = json.putArray("stuck_runs");
    for (StuckRun run : stuck) {
      runs.addObject()
          .put("run_id", run.runId())
          .put("stage", run.stage())
          .put("since", run.since().toString())
          .put("reason", run.reason());
    }
    ArrayNode resources = json.putArray("leaks");
    for (Leak leak : leaks) {
      resources
          .addObject()
          .put("run_id", leak.runId())
          .put("kind", leak.resource().kind())
          .put("name", leak.resource().name())
          .put("error", leak.error());
    }
    return json;
  }
}
