package dev.modelberth.examples.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionStatus;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "list", description = "List the submissions, newest first.", sortOptions = false)
final class ListCommand extends Subcommand {
  @Option(
      names = "--status",
      paramLabel = "S",
      split = ",",
      description = "Only those with these statuses.")
  private List<String> statuses = new ArrayList<>();

  @Option(names = "--developer", paramLabel = "NAME", description = "Only this developer's.")
  private @Nullable String developer;

  @Option(names = "--label", paramLabel = "NAME=VALUE", description = "Only those with this label.")
  private Map<String, String> labels = new HashMap<>();

  @Option(names = "--limit", paramLabel = "N", description = "At most this many. Default: all")
  private int limit = Integer.MAX_VALUE;

  @Override
  public Integer call() {
    SubmissionQuery query = query();
    try (Home home = Home.open(this)) {
      List<StoredSubmission> found = home.submissions().list(query);
      if (json()) {
        print(array().addAll(found.stream().map(ListCommand::summary).toList()));
      } else if (found.isEmpty()) {
        out().println("No submissions.");
      } else {
        row("ID", "STATUS", "SUBMITTED", "REPOSITORY");
        for (StoredSubmission stored : found) {
          row(
              stored.id(),
              status(stored),
              stored.created().truncatedTo(ChronoUnit.SECONDS).toString(),
              stored.submission().toString());
        }
      }
      return Exit.OK;
    }
  }

  static String status(StoredSubmission stored) {
    return stored.status() + (stored.isProtected() ? ", protected" : "");
  }

  static ObjectNode summary(StoredSubmission stored) {
    return object()
        .put("submission_id", stored.id())
        .put("status", stored.status().toString())
        .put("protected", stored.isProtected())
        .put("model_repo", stored.submission().repository())
        .put("timestamp", stored.created().toString());
  }

  private SubmissionQuery query() {
    SubmissionQuery query =
        SubmissionQuery.all()
            .withLimit(limit)
            .withStatus(
                statuses.stream().map(SubmissionStatus::named).toArray(SubmissionStatus[]::new));
    for (Map.Entry<String, String> label : labels.entrySet()) {
      query = query.withLabel(label.getKey(), label.getValue());
    }
    return developer == null ? query : query.withDeveloper(developer);
  }

  private void row(String id, String status, String time, String repository) {
    out().printf("%-32s  %-19s  %-20s  %s%n", id, status, time, repository);
  }
}
