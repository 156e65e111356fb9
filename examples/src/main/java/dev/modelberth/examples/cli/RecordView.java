package dev.modelberth.examples.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.modelberth.record.RecordLog;
import dev.modelberth.record.SubmissionRecord;
import java.util.Locale;
import java.util.OptionalDouble;

/** A record for the terminal, section by section. A section with no rows is left out. */
final class RecordView {
  private final SubmissionRecord record;
  private final StringBuilder text = new StringBuilder();
  private String heading = "";

  RecordView(SubmissionRecord record) {
    this.record = record;
  }

  static ObjectNode json(SubmissionRecord record) {
    try {
      return new ObjectMapper().readValue(record.toJson(), ObjectNode.class);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }

  RecordView fields() {
    record.fieldTexts().forEach(this::row);
    return this;
  }

  RecordView stages() {
    heading("Stages");
    for (RecordLog.Stage stage : record.log().stages()) {
      row(
          stage.name(),
          String.format(
              Locale.ROOT,
              "%-10s %10s  %s",
              stage.outcome().name().toLowerCase(Locale.ROOT),
              stage.duration().map(time -> number(Durations.seconds(time), "%.2f s")).orElse(""),
              stage.reason()));
    }
    return this;
  }

  RecordView statusChanges() {
    heading("Status changes");
    record.log().statusChanges().forEach(change -> row(change.status(), change.reason()));
    return this;
  }

  RecordView figures() {
    heading("Recomputed");
    row(
        "latency",
        "%s (%s succeeded, %s failed)"
            .formatted(record.latency(), record.latency().count(), record.log().failedRequests()));
    row("throughput_3p7s", number(record.profile().throughputAtTarget(), "no value"));
    row("win_ratio", number(record.winRatio(), "no battles"));
    row("family_friendly_score", number(record.safetyScore(), "not scored"));
    return this;
  }

  void heading(String title) {
    heading = "%n%s%n".formatted(title);
  }

  void row(String name, String value) {
    String line = "  %-30s  %s".formatted(name, value).replaceAll("\\p{Cc}", " ");
    text.append(heading).append(line.stripTrailing()).append(System.lineSeparator());
    heading = "";
  }

  @Override
  public String toString() {
    return text.toString();
  }

  private static String number(OptionalDouble value, String otherwise) {
    return value.isPresent() ? number(value.getAsDouble(), "%.4f") : otherwise;
  }

  private static String number(double value, String format) {
    return String.format(Locale.ROOT, format, value);
  }
}
