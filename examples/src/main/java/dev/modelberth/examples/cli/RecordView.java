package dev.modelberth.examples.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.record.RecordLog;
import dev.modelberth.record.SubmissionRecord;
import java.util.Locale;
import java.util.OptionalDouble;

/** A record for the terminal. */
final class RecordView {
  private final StringBuilder text = new StringBuilder();

  private RecordView() {}

  static ObjectNode json(SubmissionRecord record) {
    try {
      return new ObjectMapper().readValue(record.toJson(), ObjectNode.class);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The fields, then what the log and the raw numbers say. */
  static String summary(SubmissionRecord record) {
    RecordView view = new RecordView();
    record
        .toText()
        .lines()
        .takeWhile(line -> line.contains(": "))
        .forEach(line -> view.row(line.split(": ", 2)[0], line.split(": ", 2)[1]));

    RecordLog log = record.log();
    view.heading("Stages", !log.stages().isEmpty());
    for (RecordLog.Stage stage : log.stages()) {
      view.row(
          stage.name(),
          String.format(
              Locale.ROOT,
              "%-10s %10s  %s",
              stage.outcome().name().toLowerCase(Locale.ROOT),
              stage.duration().map(time -> number(Durations.seconds(time), "%.2f s")).orElse(""),
              stage.reason()));
    }
    view.heading("Status changes", !log.statusChanges().isEmpty());
    log.statusChanges().forEach(change -> view.row(change.status(), change.reason()));

    view.heading("Recomputed", true);
    view.row(
        "latency",
        record.latency()
            + " (%d succeeded, %d failed)"
                .formatted(log.requestSeconds().size(), log.failedRequests()));
    view.row("throughput_3p7s", number(record.profile().throughputAtTarget(), "no value"));
    view.row("win_ratio", number(record.winRatio(), "no battles"));
    view.row("family_friendly_score", number(record.safetyScore(), "not scored"));
    return view.text.toString();
  }

  private void heading(String title, boolean shown) {
    if (shown) {
      text.append(System.lineSeparator()).append(title).append(System.lineSeparator());
    }
  }

  private void row(String name, String value) {
    String line = "  %-36s  %s".formatted(name, value).replaceAll("\\p{Cc}", " ");
    text.append(line.stripTrailing()).append(System.lineSeparator());
  }

  private static String number(OptionalDouble value, String otherwise) {
    return value.isPresent() ? number(value.getAsDouble(), "%.4f") : otherwise;
  }

  private static String number(double value, String format) {
    return String.format(Locale.ROOT, format, value);
  }
}
