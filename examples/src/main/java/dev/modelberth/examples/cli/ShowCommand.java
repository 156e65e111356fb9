package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.Stages;
import dev.modelberth.Standing;
import dev.modelberth.inference.Endpoint;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.SubmissionStatus;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "show", description = "Show a submission's record and history.")
final class ShowCommand extends Subcommand {
  @Parameters(paramLabel = "ID", description = "The submission.")
  private String id = "";

  @Option(names = "--record", description = "Print it with its log, in the form that record reads.")
  private boolean asRecord;

  @Override
  public Integer call() {
    try (Home home = Home.open(this)) {
      SubmissionRecord record = home.berth().records().export(id);
      Standing standing = home.berth().arena().standing(id);
      List<StatusChange> history = home.submissions().history(id);
      Optional<Endpoint> endpoint =
          home.submissions()
              .result(id, Stages.ENDPOINT)
              .filter(unused -> standing.submission().status() == SubmissionStatus.DEPLOYED);
      if (json()) {
        print(
            toJson(record, standing, history)
                .put("url", endpoint.map(e -> "" + e.url()).orElse(null)));
      } else if (asRecord) {
        out().print(record.toText());
      } else {
        out().print(describe(record, standing, history, endpoint));
      }
      return Exit.OK;
    }
  }

  private static RecordView describe(
      SubmissionRecord record,
      Standing standing,
      List<StatusChange> history,
      Optional<Endpoint> endpoint) {
    RecordView view = new RecordView(record).fields();
    endpoint.ifPresent(serving -> view.row("url", "" + serving.url()));
    standing.submission().submission().labels().forEach((k, v) -> view.row("label " + k, v));
    standing
        .rating()
        .ifPresent(
            rating ->
                view.row(
                    "95% interval",
                    String.format(Locale.ROOT, "%.0f to %.0f", rating.lower(), rating.upper())));
    view.stages().heading("History");
    for (StatusChange change : history) {
      view.row(
          change.time().truncatedTo(ChronoUnit.SECONDS).toString(),
          "%s%s, by %s: %s"
              .formatted(
                  change.status(),
                  change.isProtected() ? " and protected" : "",
                  change.actor(),
                  change.reason()));
    }
    return view.figures();
  }

  private static ObjectNode toJson(
      SubmissionRecord record, Standing standing, List<StatusChange> history) {
    ObjectNode json = RecordView.json(record).put("protected", standing.submission().isProtected());
    standing.submission().submission().labels().forEach(json.putObject("labels")::put);
    json.putNull("rating");
    standing
        .rating()
        .ifPresent(
            rating ->
                json.putObject("rating")
                    .put("rating", rating.rating())
                    .put("lower", rating.lower())
                    .put("upper", rating.upper())
                    .put("rank", standing.ineligibleReason().isEmpty() ? rating.rank() : null));
    ArrayNode changes = json.putArray("history");
    for (StatusChange change : history) {
      changes
          .addObject()
          .put("time", change.time().toString())
          .put("status", change.status().toString())
          .put("protected", change.isProtected())
          .put("actor", change.actor())
          .put("reason", change.reason());
    }
    return json;
  }
}
