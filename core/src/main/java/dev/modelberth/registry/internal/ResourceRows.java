package dev.modelberth.registry.internal;

import dev.modelberth.internal.Json;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.internal.Debt;
import dev.modelberth.pipeline.internal.Entry;
import dev.modelberth.pipeline.internal.RunIds;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** The table of resources. */
final class ResourceRows {
  static final String OWED = "x.state IN ('due', 'stopping')";

  private ResourceRows() {}

  /**
   * Records a resource, or takes over the submission's record of it. A follow-up leaves its
   * parent's alone.
   */
  static void own(Sql sql, String runId, Entry.Owned owned) throws SQLException {
    Resource resource = owned.resource();
    sql.update(
        """
        INSERT INTO mb_resources (submission_id, kind, name, data, run_id, stage, lifetime, state)
        VALUES (?, ?, ?, ?, ?, ?, ?, 'held')
        ON CONFLICT (submission_id, kind, name) DO UPDATE
        SET data = excluded.data, run_id = excluded.run_id, stage = excluded.stage,
          lifetime = excluded.lifetime, state = 'held', error = ''
        WHERE mb_resources.state <> 'held'
          OR mb_resources.run_id <> (SELECT parent_id FROM mb_runs WHERE id = excluded.run_id)
        """,
        RunIds.submissionOf(runId),
        resource.kind(),
        resource.name(),
        Json.object(resource.data()).toString(),
        runId,
        owned.stage(),
        owned.lifetime());
  }

  static void fallDue(Sql sql, String condition, Object... arguments) throws SQLException {
    sql.update("UPDATE mb_resources SET state = 'due' WHERE " + condition, arguments);
  }

  static void stopDeployment(Sql sql, String submissionId) throws SQLException {
    sql.update(
        "UPDATE mb_resources SET state = 'stopping' WHERE submission_id = ? AND lifetime = 'deployment' AND state = 'held'",
        submissionId);
  }

  /**
   * Changes nothing if the resource has been owned again, or has fallen due, since it was listed.
   */
  static void pay(Sql sql, Entry.Paid paid) throws SQLException {
    Debt debt = paid.debt();
    sql.update("UPDATE mb_resources SET paying_until = 0 WHERE seq = ?", debt.id());
    String row = whereStillOwed(debt);
    if (!paid.error().isEmpty()) {
      sql.update("UPDATE mb_resources SET error = ?" + row, paid.error(), debt.id());
    } else if (debt.stopOnly()) {
      sql.update("UPDATE mb_resources SET state = 'stopped', error = ''" + row, debt.id());
    } else {
      sql.update("DELETE FROM mb_resources" + row, debt.id());
    }
  }

  static boolean beginPaying(Sql sql, Debt debt, Duration atMost) throws SQLException {
    return sql.update(
            "UPDATE mb_resources SET paying_until = ${now} + ?" + whereStillOwed(debt),
            atMost.toMillis(),
            debt.id())
        > 0;
  }

  private static String whereStillOwed(Debt debt) {
    return " WHERE seq = ? AND state = " + (debt.stopOnly() ? "'stopping'" : "'due'");
  }

  static int inUse(Sql sql, String kind, String exceptName) throws SQLException {
    return sql.first(
            "SELECT count(*) AS n FROM mb_resources WHERE kind = ? AND name <> ? AND state <> 'stopped'",
            row -> row.integer("n"),
            kind,
            exceptName)
        .orElseThrow();
  }

  /** Resources {@code x}, with their runs {@code r}, newest first. */
  static List<Debt> where(Sql sql, String condition, Object... arguments) throws SQLException {
    return sql.list(
        "SELECT x.*, r.pipeline FROM mb_resources x JOIN mb_runs r ON r.id = x.run_id WHERE "
            + condition
            + " ORDER BY x.seq DESC",
        row ->
            new Debt(
                row.number("seq"),
                row.text("run_id"),
                row.text("pipeline"),
                row.text("stage"),
                new Resource(
                    row.text("kind"), row.text("name"), Json.strings(Json.parse(row.text("data")))),
                row.text("state").equals("stopping"),
                row.text("error")),
        arguments);
  }
}
