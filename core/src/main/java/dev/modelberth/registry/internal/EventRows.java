package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageResult;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The table of events. */
final class EventRows {
  private static final int KEPT_LOG_LINES = 1000;

  private EventRows() {}

  static void insert(Sql sql, List<RunEvent> events) throws SQLException {
    sql.batch(
        """
        INSERT INTO mb_events (submission_id, run_id, happened_at, type, stage, message, outcome,
          started_at, nanos)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
        """,
        events,
        EventRows::columns);
    Map<String, RunEvent> logging = new HashMap<>();
    events.stream()
        .filter(event -> event.type() == RunEvent.Type.LOG)
        .forEach(event -> logging.put(event.stage(), event));
    for (RunEvent line : logging.values()) {
      keepTail(sql, line);
    }
  }

  static List<RunEvent> of(Sql sql, String submissionId) throws SQLException {
    return sql.list(
        "SELECT * FROM mb_events WHERE submission_id = ? ORDER BY seq",
        EventRows::read,
        submissionId);
  }

  /** Reads the columns that the tables of events and of stages share. */
  static StageResult stage(Row row, String reasonColumn) throws SQLException {
    return new StageResult(
        row.text("stage"),
        row.constant("outcome", StageResult.Outcome.class),
        row.time("started_at"),
        Duration.ofNanos(row.number("nanos")),
        row.text(reasonColumn));
  }

  private static void keepTail(Sql sql, RunEvent line) throws SQLException {
    String lines =
        "FROM mb_events WHERE submission_id = ? AND run_id = ? AND stage = ? AND type = 'log'";
    Optional<Long> newestDropped =
        sql.first(
            "SELECT seq " + lines + " ORDER BY seq DESC LIMIT 1 OFFSET " + KEPT_LOG_LINES,
            row -> row.number("seq"),
            line.submissionId(),
            line.runId(),
            line.stage());
    if (newestDropped.isPresent()) {
      sql.update(
          "DELETE " + lines + " AND seq <= ?",
          line.submissionId(),
          line.runId(),
          line.stage(),
          newestDropped.get());
    }
  }

  private static List<?> columns(RunEvent event) {
    Optional<StageResult> result = event.result();
    Object outcome = result.<Object>map(StageResult::outcome).or(event::status).orElse("");
    return List.of(
        event.submissionId(),
        event.runId(),
        event.time(),
        event.type(),
        event.stage(),
        event.message(),
        outcome,
        result.map(StageResult::started).orElse(Instant.EPOCH),
        result.map(stage -> stage.duration().toNanos()).orElse(0L));
  }

  private static RunEvent read(Row row) throws SQLException {
    String runId = row.text("run_id");
    Instant time = row.time("happened_at");
    RunEvent.Type type = row.constant("type", RunEvent.Type.class);
    return switch (type) {
      case STAGE_ENDED -> RunEvent.of(runId, time, stage(row, "message"));
      case RUN_ENDED ->
          RunEvent.of(runId, time, row.constant("outcome", RunStatus.class), row.text("message"));
      default -> RunEvent.of(runId, time, type, row.text("stage"), row.text("message"));
    };
  }
}
