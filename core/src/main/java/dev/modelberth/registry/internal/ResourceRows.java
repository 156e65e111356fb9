package dev.modelberth.registry.internal;

import dev.modelberth.internal.Json;
import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.internal.HostIds;
import dev.modelberth.pipeline.internal.JournalEntry;
import dev.modelberth.pipeline.internal.Permits;
import dev.modelberth.pipeline.internal.ResourceRecord;
import dev.modelberth.pipeline.internal.RunIds;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** The table of resources. */
final class ResourceRows {
  static final String DUE = "x.state IN ('due', 'stopping')";

  private ResourceRows() {}

  /**
   * Records a resource, or takes over the submission's record of it. A follow-up leaves its
   * parent's alone.
   */
  static void own(Sql sql, String runId, JournalEntry.Owned owned) throws SQLException {
    Resource resource = owned.resource();
    sql.update(
        """
        INSERT INTO mb_resources (submission_id, kind, name, data, run_id, stage, lifetime, state)
        VALUES (?, ?, ?, ?, ?, ?, ?, 'held')
        ON CONFLICT (submission_id, kind, name) DO UPDATE
        SET data = excluded.data, run_id = excluded.run_id, stage = excluded.stage,
          lifetime = excluded.lifetime, state = 'held', error = '',
            inherited_from = CASE
              WHEN mb_resources.run_id = excluded.run_id THEN mb_resources.inherited_from
              WHEN mb_resources.state = 'held' AND mb_resources.lifetime = 'deployment'
                THEN mb_resources.run_id
              ELSE '' END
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

  /** A run is done with these. What it took over from a deployment that serves goes back there. */
  static void release(Sql sql, String condition, Object... arguments) throws SQLException {
    sql.update(
        "UPDATE mb_resources SET run_id = inherited_from, inherited_from = '', lifetime = 'deployment' WHERE inherited_from <> '' AND "
            + condition,
        arguments);
    fallDue(sql, condition, arguments);
  }

  static void stopDeployment(Sql sql, String submissionId) throws SQLException {
    sql.update(
        "UPDATE mb_resources SET state = 'stopping' WHERE submission_id = ? AND lifetime = 'deployment' AND state = 'held'",
        submissionId);
  }

  /**
   * Changes nothing if the resource has been owned again, or has fallen due, since it was listed.
   */
  static void recordReclaimed(Sql sql, JournalEntry.Reclaimed reclaimed) throws SQLException {
    ResourceRecord owned = reclaimed.owned();

    String row = whereStillDue(owned);
    if (!reclaimed.error().isEmpty()) {
      sql.update("UPDATE mb_resources SET error = ?" + row, reclaimed.error(), owned.id());
    } else if (owned.stopOnly()) {
      sql.update("UPDATE mb_resources SET state = 'stopped', error = ''" + row, owned.id());
    } else {
      sql.update("DELETE FROM mb_resources" + row, owned.id());
    }
  }

  /** Takes the lease on a removal, unless a living host has it. */
  static boolean claim(Sql sql, ResourceRecord owned, String reclaimer, Duration term)
      throws SQLException {
    String holder =
        sql.first(
                "SELECT reclaimer FROM mb_resources WHERE seq = ?",
                row -> row.text("reclaimer"),
                owned.id())
            .orElse("");
    return sql.update(
            "UPDATE mb_resources SET reclaimer = ?, paying_until = ${now} + ?"
                + whereStillDue(owned)
                + " AND (paying_until <= ${now} OR reclaimer IN (?, ?))",
            reclaimer,
            term.toMillis(),
            owned.id(),
            reclaimer,
            HostIds.isDead(holder) ? holder : reclaimer)
        > 0;
  }

  private static String whereStillDue(ResourceRecord owned) {
    return " WHERE seq = ? AND state = " + (owned.stopOnly() ? "'stopping'" : "'due'");
  }

  /** A turn lapses with its run's lease, and a place under a host's limit does not. */
  static int inUse(Sql sql, String kind, String exceptName) throws SQLException {
    String live =
        kind.startsWith(Permits.PREFIX + Permits.TURN)
            ? " AND run_id IN (SELECT id FROM mb_runs WHERE holder <> '' AND lease_until > ${now})"
            : "";
    return sql.first(
            "SELECT count(*) AS n FROM mb_resources WHERE kind = ? AND name <> ? AND state <> 'stopped'"
                + live,
            row -> row.integer("n"),
            kind,
            exceptName)
        .orElseThrow();
  }

  /** Resources {@code x}, with their runs {@code r}, newest first. */
  static List<ResourceRecord> where(Sql sql, String condition, Object... arguments)
      throws SQLException {
    return sql.list(
        "SELECT x.*, r.pipeline FROM mb_resources x JOIN mb_runs r ON r.id = x.run_id WHERE "
            + condition
            + " ORDER BY x.seq DESC",
        row ->
            new ResourceRecord(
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
