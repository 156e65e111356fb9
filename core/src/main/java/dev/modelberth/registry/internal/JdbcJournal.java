package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.Resource;
import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.pipeline.internal.Journal;
import dev.modelberth.pipeline.internal.JournalEntry;
import dev.modelberth.pipeline.internal.Lease;
import dev.modelberth.pipeline.internal.LeaseLostException;
import dev.modelberth.pipeline.internal.ResourceRecord;
import dev.modelberth.pipeline.internal.RunIds;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.pipeline.internal.StoredValue;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.submission.SubmissionStatus;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The journal in the database. Leases run by the database's clock, so hosts' clocks may differ. */
public final class JdbcJournal implements Journal {
  private static final String CLAIM =
      """
      UPDATE mb_runs
      SET crashes = crashes + CASE WHEN holder IN ('', ?) THEN 0 ELSE 1 END,
        holder = ?, lease_until = ${now} + ?, fence = fence + 1, writes = 0
      WHERE id = ? AND ended = 0 AND (holder IN ('', ?, ?) OR lease_until <= ${now})
        AND (cancel_requested = 1 OR (
          NOT EXISTS (
            SELECT 1 FROM mb_runs earlier
            WHERE earlier.submission_id = mb_runs.submission_id AND earlier.seq < mb_runs.seq
              AND ((earlier.ended = 0 AND (earlier.is_exclusive = 1 OR mb_runs.is_exclusive = 1))
                OR (mb_runs.parent_id = '' AND earlier.parent_id = '' AND earlier.lease_until > ${now})))
          AND (parent_id <> '' OR NOT EXISTS (
            SELECT 1 FROM mb_resources x
            WHERE x.submission_id = mb_runs.submission_id AND x.paying_until > ${now}))))
      RETURNING fence
      """;
  private static final String HELD = " WHERE id = ? AND fence = ? AND holder <> ''";
  private static final String RENEW =
      "UPDATE mb_runs SET lease_until = ${now} + ?" + HELD + " RETURNING cancel_requested";
  private static final String UNATTENDED =
      ResourceRows.DUE + " AND r.ended = 1 AND r.lease_until <= ${now}";

  private final Database database;
  private final Clock clock;

  JdbcJournal(Database database, Clock clock) {
    this.database = database;
    this.clock = clock;
  }

  @Override
  public Optional<RunState> find(String runId) {
    return database.read(sql -> RunRows.where(sql, "id = ?", runId)).stream().findFirst();
  }

  @Override
  public List<RunState> open() {
    return database.read(
        sql ->
            RunRows.where(
                sql, "(ended = 0 OR holder <> '') AND (ended = 0 OR lease_until > ${now})"));
  }

  @Override
  public List<RunState> runsOf(String submissionId) {
    return database.read(sql -> RunRows.where(sql, "submission_id = ?", submissionId));
  }

  @Override
  public List<RunState> followUps(String runId) {
    return database.read(
        sql ->
            RunRows.where(
                sql, "submission_id = ? AND parent_id = ?", RunIds.submissionOf(runId), runId));
  }

  /** The events of all of a submission's runs, in the order they were stored. */
  public List<RunEvent> eventsOf(String submissionId) {
    return database.read(sql -> EventRows.of(sql, submissionId));
  }

  @Override
  public List<StageResult> stages(String runId) {
    return database.read(
        sql ->
            sql.list(
                "SELECT * FROM mb_stages WHERE run_id = ? ORDER BY position",
                row -> EventRows.stage(row, "reason"),
                runId));
  }

  @Override
  public Map<String, StoredValue> values(String runId) {
    Map<String, StoredValue> values = new HashMap<>();
    database
        .read(
            sql ->
                sql.list(
                    """
                    SELECT v.* FROM mb_runs r
                    JOIN mb_runs kin ON kin.submission_id = r.submission_id AND (kin.id IN (r.id, r.parent_id)
                      OR (kin.parent_id = r.parent_id AND kin.follow_up = ?))
                    JOIN mb_results v ON v.run_id = kin.id
                    WHERE r.id = ? ORDER BY CASE WHEN kin.id = r.id THEN 1 ELSE 0 END, kin.seq
                    """,
                    FactStore::value,
                    Workflow.RESTART,
                    runId))
        .forEach(value -> values.put(value.key(), value));
    return values;
  }

  @Override
  public List<String> checkpoints(String runId, String stage) {
    return database.read(
        sql ->
            sql.list(
                "SELECT entry FROM mb_checkpoints WHERE run_id = ? AND stage = ? ORDER BY seq",
                row -> row.text("entry"),
                runId,
                stage));
  }

  @Override
  public Optional<Lease> claim(String runId, String host, Duration term, String deadHost) {
    return database.write(
        term,
        sql ->
            sql.first(
                CLAIM,
                row -> new Lease(runId, row.number("fence"), term),
                host,
                host,
                term.toMillis(),
                runId,
                host,
                deadHost));
  }

  @Override
  public Map<String, Boolean> renew(List<Lease> leases) {
    return database.write(
        leases.get(0).term(),
        sql -> {
          Map<String, Boolean> held = new HashMap<>();
          for (Lease lease : leases) {
            renew(sql, lease)
                .ifPresent(cancelRequested -> held.put(lease.runId(), cancelRequested));
          }
          return held;
        });
  }

  private static Optional<Boolean> renew(Sql sql, Lease lease) throws SQLException {
    return sql.first(
        RENEW,
        row -> row.flag("cancel_requested"),
        lease.term().toMillis(),
        lease.runId(),
        lease.fence());
  }

  @Override
  public void release(Lease lease) {
    database.write(
        lease.term(),
        sql ->
            sql.update(
                "UPDATE mb_runs SET holder = '', lease_until = 0" + HELD,
                lease.runId(),
                lease.fence()));
  }

  @Override
  public boolean append(Lease lease, long sequence, List<JournalEntry> entries) {
    return database.write(
        lease.term(),
        sql -> {
          Optional<Boolean> cancelRequested =
              sql.first(
                  "UPDATE mb_runs SET writes = writes + 1, lease_until = ${now} + ?"
                      + HELD
                      + " AND writes = ? RETURNING cancel_requested",
                  row -> row.flag("cancel_requested"),
                  lease.term().toMillis(),
                  lease.runId(),
                  lease.fence(),
                  sequence - 1);
          if (cancelRequested.isPresent()) {
            new JournalAppender(sql, lease.runId(), clock.instant()).apply(entries);
            return cancelRequested.get();
          }
          // Either this is the repeat of a write whose reply was lost, or the lease is.
          return sql.first(
                  "SELECT cancel_requested FROM mb_runs WHERE id = ? AND fence = ? AND writes = ?",
                  row -> row.flag("cancel_requested"),
                  lease.runId(),
                  lease.fence(),
                  sequence)
              .orElseThrow(() -> new LeaseLostException(lease.runId()));
        });
  }

  @Override
  public boolean acquire(Lease lease, JournalEntry.Owned place, int max) {
    Resource resource = place.resource();
    return database.write(
        lease.term(),
        sql -> {
          sql.update(
              "INSERT INTO mb_limits VALUES (?) ON CONFLICT (kind) DO UPDATE SET kind = excluded.kind",
              resource.kind());
          // Only now: waiting for the limit with the run's row locked would block this host's
          // heartbeat.
          if (renew(sql, lease).isEmpty()) {
            throw new LeaseLostException(lease.runId());
          }
          boolean room = ResourceRows.inUse(sql, resource.kind(), resource.name()) < max;
          if (room) {
            ResourceRows.own(sql, lease.runId(), place);
          }
          return room;
        });
  }

  @Override
  public int inUse(String kind) {
    return database.read(sql -> ResourceRows.inUse(sql, kind, ""));
  }

  @Override
  public void requestCancel(String runId) {
    database.write(
        sql ->
            sql.update(
                "UPDATE mb_runs SET cancel_requested = 1 WHERE id = ? AND status = ''", runId));
  }

  @Override
  public List<ResourceRecord> dueResources(String runId) {
    return database.read(
        sql -> ResourceRows.where(sql, ResourceRows.DUE + " AND x.run_id = ?", runId));
  }

  @Override
  public List<ResourceRecord> unattendedResources(@Nullable String submissionId) {
    return database.read(
        sql ->
            submissionId == null
                ? ResourceRows.where(sql, UNATTENDED)
                : ResourceRows.where(sql, UNATTENDED + " AND x.submission_id = ?", submissionId));
  }

  /** What should be gone or stopped and is not: a try has failed, or its run has ended. */
  public List<ResourceRecord> leaks() {
    return database.read(
        sql -> ResourceRows.where(sql, ResourceRows.DUE + " AND (x.error <> '' OR r.ended = 1)"));
  }

  /** Every resource on record for a submission, whether or not it is due, newest first. */
  public List<ResourceRecord> resourcesOf(String submissionId) {
    return database.read(sql -> ResourceRows.where(sql, "x.submission_id = ?", submissionId));
  }

  /**
   * Whether any submission has this resource on record, at whichever place follows an {@code @}.
   */
  public boolean knows(Resource resource) {
    String name = resource.name();
    String stem = name.substring(0, name.indexOf('@') + 1);
    return !database
        .read(
            sql ->
                stem.isEmpty()
                    ? ResourceRows.where(sql, "x.kind = ? AND x.name = ?", resource.kind(), name)
                    : ResourceRows.where(
                        sql,
                        "x.kind = ? AND substr(x.name, 1, ?) = ?",
                        resource.kind(),
                        stem.length(),
                        stem))
        .isEmpty();
  }

  @Override
  public Claim claimReclaiming(ResourceRecord owned, String reclaimer, Duration term) {
    return database.write(
        sql -> {
          // The lock orders this against a redeploy, whose run then waits for the removal.
          String id = RunIds.submissionOf(owned.runId());
          if (new StatusTransition(sql, id, clock.instant()).status() == SubmissionStatus.PENDING) {
            return Claim.NOT_DUE;
          } else if (ResourceRows.claim(sql, owned, reclaimer, term)) {
            return Claim.TAKEN;
          }
          String claimed = "SELECT 1 FROM mb_resources WHERE seq = ? AND paying_until > ${now}";
          return sql.first(claimed, row -> true, owned.id()).isPresent()
              ? Claim.BUSY
              : Claim.NOT_DUE;
        });
  }

  @Override
  public void renewReclaiming(String reclaimer, Duration term) {
    database.write(
        term,
        sql ->
            sql.update(
                "UPDATE mb_resources SET paying_until = ${now} + ? WHERE state IN ('due', 'stopping') AND reclaimer = ?",
                term.toMillis(),
                reclaimer));
  }

  @Override
  public void settle(JournalEntry.Reclaimed reclaimed, RunEvent event, String reclaimer) {
    database.change(
        sql -> {
          sql.update(
              "UPDATE mb_resources SET reclaimer = '', paying_until = 0 WHERE seq = ? AND reclaimer = ?",
              reclaimed.owned().id(),
              reclaimer);
          ResourceRows.recordReclaimed(sql, reclaimed);
          // A leak that each pass meets again is told once.
          if (reclaimed.error().isEmpty() || !reclaimed.error().equals(reclaimed.owned().error())) {
            EventRows.insert(sql, List.of(event));
          }
        });
  }
}
