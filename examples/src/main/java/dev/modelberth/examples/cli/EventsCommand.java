package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.pipeline.RunEvent;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "events", description = "Print the stored events of a submission's runs.")
final class EventsCommand extends Subcommand {
  @Parameters(paramLabel = "ID", description = "The submission.")
  private String id = "";

  @Override
  public Integer call() {
    try (Home home = Home.open(this)) {
      List<RunEvent> events = home.submissions().events(id);
      if (json()) {
        print(array().addAll(events.stream().map(EventsCommand::describe).toList()));
      } else {
        events.forEach(
            event -> out().printf("%-24s  %s  %s%n", event.time(), event.runId(), event));
      }
      return Exit.OK;
    }
  }

  private static ObjectNode describe(RunEvent event) {
    return object()
        .put("time", event.time().toString())
        .put("run_id", event.runId())
        .put("type", event.type().name().toLowerCase(Locale.ROOT))
        .put("stage", event.stage().isEmpty() ? null : event.stage())
        .put("text", event.toString());
  }
}
