package dev.modelberth;

import dev.modelberth.internal.records.RecordExport;
import dev.modelberth.internal.records.RecordImport;
import dev.modelberth.record.SubmissionRecord;
import dev.modelberth.registry.internal.Registry;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.UnknownSubmissionException;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Submissions as {@link SubmissionRecord}s, in and out. Thread-safe. A method that takes an id
 * throws {@link UnknownSubmissionException} if no submission has it.
 */
public final class Records {

  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss").withZone(ZoneOffset.UTC);

  private final Registry registry;
  private final Clock clock;
  private final int minRankedBattles;

  Records(Registry registry, Clock clock, int minRankedBattles) {
    this.registry = registry;
    this.clock = clock;
    this.minRankedBattles = minRankedBattles;
  }

  /** Everything known of a submission now. What is not known is absent, never zero. */
  public SubmissionRecord export(String id) {
    return new RecordExport(registry, id, minRankedBattles).record();
  }

  /**
   * Stores a record from elsewhere under its own id, and returns that id. Importing it again
   * changes nothing.
   *
   * <p>It keeps its fields, log and status history. One that was still in service becomes inactive,
   * since nothing serves it here. Its rating stays in its record and off the leaderboard, because a
   * record does not say whom it fought.
   *
   * @throws IllegalArgumentException if it lacks an id or a repository, has a value that no
   *     submission can have, or its id belongs to another submission
   */
  public String importRecord(SubmissionRecord record) {
    return new RecordImport(registry, record, clock.instant()).store();
  }

  /** Its events and changes of status in order, a line for each, with times in UTC. */
  public List<String> log(String id) {
    record Line(Instant time, String text) {}
    List<StatusChange> history =
        registry.submissions().history(registry.submissions().get(id).id());
    List<Line> lines = new ArrayList<>();
    lines.add(new Line(history.get(0).time(), describe(history.get(0))));
    registry
        .journal()
        .eventsOf(id)
        .forEach(event -> lines.add(new Line(event.time(), event.toString())));
    history.stream()
        .skip(1)
        .forEach(change -> lines.add(new Line(change.time(), describe(change))));
    return lines.stream()
        .sorted(Comparator.comparing(Line::time))
        .map(line -> TIME.format(line.time()) + "  " + line.text().replaceAll("\\R", " | "))
        .toList();
  }

  private static String describe(StatusChange change) {
    return "now "
        + change.status()
        + (change.isProtected() ? " and protected" : "")
        + ", by "
        + change.actor()
        + (change.reason().isEmpty() ? "" : ": " + change.reason());
  }
}
