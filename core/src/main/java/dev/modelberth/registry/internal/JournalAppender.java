package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.RunEvent;
import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.StageResult;
import dev.modelberth.pipeline.internal.Journal;
import dev.modelberth.pipeline.internal.JournalEntry;
import dev.modelberth.pipeline.internal.Permits;
import dev.modelberth.pipeline.internal.RunIds;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.submission.SubmissionStatus;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Applies one append's entries inside its transaction. */
final class JournalAppender {
  static final String ACTOR = "pipeline";

  private final Sql sql;
  private final String runId;
  private final String submissionId;
  private final Instant now;

  JournalAppender(Sql sql, String runId, Instant now) {
    this.sql = sql;
    this.runId = runId;
    this.submissionId = RunIds.submissionOf(runId);
    this.now = now;
  }

  void apply(List<JournalEntry> entries) throws SQLException {
    List<RunEvent> events = new ArrayList<>();
    for (JournalEntry entry : entries) {
      if (entry instanceof JournalEntry.EventLogged told) {
        events.add(told.event());
      } else if (entry instanceof JournalEntry.Started started) {
        sql.update(
            "UPDATE mb_runs SET stage = ?, stage_at = ? WHERE id = ?", started.stage(), now, runId);
      } else if (entry instanceof JournalEntry.Owned owned) {
        ResourceRows.own(sql, runId, owned);
      } else if (entry instanceof JournalEntry.Checkpointed checkpoint) {
        sql.update(
            "INSERT INTO mb_checkpoints (run_id, stage, entry) VALUES (?, ?, ?)",
            runId,
            checkpoint.stage(),
            checkpoint.entry());
      } else if (entry instanceof JournalEntry.Finished finished) {
        finish(finished);
      } else if (entry instanceof JournalEntry.Invalidated invalidated) {
        invalidate(invalidated);
      } else if (entry instanceof JournalEntry.Settled settled) {
        settle(settled);
      } else if (entry instanceof JournalEntry.Reclaimed reclaimed) {
        ResourceRows.recordReclaimed(sql, reclaimed);
      } else {
        end((JournalEntry.Ended) entry);
      }
    }
    EventRows.insert(sql, events);
  }

  private void finish(JournalEntry.Finished finished) throws SQLException {
    StageResult result = finished.result();
    sql.update(
        "INSERT INTO mb_stages (run_id, stage, position, outcome, started_at, nanos, reason) VALUES (?, ?, ?, ?, ?, ?, ?)",
        runId,
        result.name(),
        finished.position(),
        result.outcome(),
        result.started(),
        result.duration().toNanos(),
        result.reason());
    sql.batch(
        """
        INSERT INTO mb_results (run_id, name, stage, version, value) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (run_id, name) DO UPDATE
        SET stage = excluded.stage, version = excluded.version, value = excluded.value
        """,
        finished.values(),
        value -> List.of(runId, value.key(), result.name(), value.version(), value.text()));
    sql.update("DELETE FROM mb_checkpoints WHERE run_id = ? AND stage = ?", runId, result.name());
    String kept = result.outcome() == StageResult.Outcome.SKIPPED ? "" : " AND lifetime = 'stage'";
    ResourceRows.release(sql, "run_id = ? AND stage = ?" + kept, runId, result.name());
    sql.update(
        "UPDATE mb_runs SET crashes = 0, furthest = ? WHERE id = ? AND furthest < ?",
        finished.position(),
        runId,
        finished.position());
  }

  private void invalidate(JournalEntry.Invalidated stale) throws SQLException {
    for (String stage : stale.stages()) {
      for (String table : List.of("mb_stages", "mb_results", "mb_checkpoints")) {
        sql.update("DELETE FROM " + table + " WHERE run_id = ? AND stage = ?", runId, stage);
      }
      if (stale.adopting().contains(stage)) {
        // What the stage does not own again ends with the run.
        sql.update(
            "UPDATE mb_resources SET lifetime = 'run' WHERE run_id = ? AND stage = ? AND lifetime = 'deployment'",
            runId,
            stage);
      } else {
        ResourceRows.release(sql, "run_id = ? AND stage = ?", runId, stage);
      }
    }
  }

  private void settle(JournalEntry.Settled settled) throws SQLException {
    sql.update(
        "UPDATE mb_runs SET status = ?, cause = ? WHERE id = ?",
        settled.status(),
        settled.cause(),
        runId);
    sql.update("DELETE FROM mb_checkpoints WHERE run_id = ?", runId);
    if (settled.status() == RunStatus.SUCCEEDED) {
      ResourceRows.release(sql, "run_id = ? AND lifetime <> 'deployment'", runId);
      sql.update("UPDATE mb_resources SET inherited_from = '' WHERE run_id = ?", runId);
    } else {
      ResourceRows.release(sql, "run_id = ?", runId);
    }
  }

  private void end(JournalEntry.Ended ended) throws SQLException {
    String release = ended.keepLease() ? "" : ", holder = '', lease_until = 0";
    EndedRun run =
        sql.first(
                "UPDATE mb_runs SET ended = 1" + release + " WHERE id = ? RETURNING *",
                row ->
                    new EndedRun(
                        row.text("pipeline"), row.text("follow_up"), row.flag("is_required")),
                runId)
            .orElseThrow();
    StatusTransition statuses = new StatusTransition(sql, submissionId, now);
    String outcome =
        ended.status().name().toLowerCase(Locale.ROOT)
            + (ended.cause().isEmpty() ? "" : ": " + ended.cause());
    if (!run.followUp().isEmpty()) {
      if (run.required()
          && ended.status() != RunStatus.SUCCEEDED
          && statuses.mayRetire()
          && isCurrent(run)) {
        String reason = "follow-up " + run.followUp() + " " + outcome;
        RouteRows.evacuate(
            sql, submissionId, new RouteAuthor(Optional.of(runId), ACTOR, reason), now);
        statuses.set(SubmissionStatus.INACTIVE, ACTOR, reason);
      }
    } else if (ended.status() != RunStatus.SUCCEEDED && InService.holds(sql, submissionId)) {
      statuses.set(
          SubmissionStatus.DEPLOYED,
          ACTOR,
          "the earlier deployment serves on, as the redeploy "
              + (ended.status() == RunStatus.FAILED ? "" : "was ")
              + outcome);
      RunRows.repeatCancelledRequiredFollowUps(sql, submissionId, now);
    } else if (ended.status() != RunStatus.SUCCEEDED) {
      statuses.set(SubmissionStatus.FAILED, ACTOR, outcome);
    } else {
      // What an earlier run deployed and this one did not adopt is replaced.
      ResourceRows.fallDue(
          sql,
          "submission_id = ? AND lifetime = 'deployment' AND run_id <> ?",
          submissionId,
          runId);
      if (deployed()) {
        statuses.set(SubmissionStatus.DEPLOYED, ACTOR, "passed pipeline " + run.pipeline());
      } else {
        statuses.set(
            SubmissionStatus.INACTIVE,
            ACTOR,
            "passed pipeline " + run.pipeline() + ", which deployed nothing");
      }
      for (Workflow.Branch followUp : ended.followUps()) {
        RunRows.insert(sql, submissionId, runId, run.pipeline(), followUp, now);
      }
    }
  }

  /** A follow-up says nothing once its deployment is replaced, or it has been begun again. */
  private boolean isCurrent(EndedRun run) throws SQLException {
    String newest =
        "SELECT id FROM mb_runs WHERE submission_id = ? AND follow_up = ? AND parent_id = ("
            + InService.RUN
            + ") ORDER BY seq DESC LIMIT 1";
    return sql.first(newest, row -> row.text("id"), submissionId, run.followUp(), submissionId)
        .equals(Optional.of(runId));
  }

  private boolean deployed() throws SQLException {
    return sql.first(
            """
            SELECT 1 FROM mb_results WHERE run_id = ? AND name = ?
            UNION ALL SELECT 1 FROM mb_resources WHERE run_id = ? AND state = 'held' AND kind NOT LIKE ?
            """,
            row -> true,
            runId,
            Journal.ENDPOINT_KEY,
            runId,
            Permits.PREFIX + "%")
        .isPresent();
  }

  private record EndedRun(String pipeline, String followUp, boolean required) {}
}
