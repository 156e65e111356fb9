package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.RunStatus;
import dev.modelberth.pipeline.internal.RunIds;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.pipeline.internal.WorkflowSignature;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;

/** The table of runs. */
final class RunRows {
  private RunRows() {}

  /** Records a run of a pipeline, and returns its id. */
  static String insert(Sql sql, String submissionId, Workflow pipeline, Instant now)
      throws SQLException {
    sql.update(
        "UPDATE mb_submissions SET pipeline = ? WHERE id = ?", pipeline.name(), submissionId);
    return insert(
        sql, submissionId, "", pipeline.name(), new Workflow.Branch(pipeline, false, false), now);
  }

  /** Records a run, which is a follow-up if it has a parent. */
  static String insert(
      Sql sql,
      String submissionId,
      String parentId,
      String pipeline,
      Workflow.Branch branch,
      Instant now)
      throws SQLException {
    String id = nextId(sql, submissionId);
    sql.update(
        """
        INSERT INTO mb_runs (id, submission_id, parent_id, pipeline, follow_up, is_exclusive,
          is_required, shape, created_at, stage_at)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        """,
        id,
        submissionId,
        parentId,
        pipeline,
        parentId.isEmpty() ? "" : branch.workflow().name(),
        branch.exclusive(),
        branch.required(),
        WorkflowSignature.of(branch.workflow()),
        now,
        now);
    return id;
  }

  /** A redeploy cancels the follow-ups. If it fails, the old deployment still owes the required. */
  static void repeatCancelledRequiredFollowUps(Sql sql, String submissionId, Instant now)
      throws SQLException {
    List<RunState> cancelled =
        where(
            sql,
            """
            submission_id = ? AND is_required = 1 AND cancel_requested = 1 AND status IN ('', 'cancelled')
            AND NOT EXISTS (SELECT 1 FROM mb_runs later WHERE later.submission_id = r.submission_id
              AND later.parent_id = r.parent_id AND later.follow_up = r.follow_up AND later.seq > r.seq)
            """
                + " AND parent_id = ("
                + InService.RUN
                + ")",
            submissionId,
            submissionId);
    for (RunState followUp : cancelled) {
      sql.update(
          """
          INSERT INTO mb_runs (id, submission_id, parent_id, pipeline, follow_up, is_exclusive,
                               is_required, shape, created_at, stage_at)
          SELECT ?, submission_id, parent_id, pipeline, follow_up, is_exclusive, 1, shape, ?, ?
          FROM mb_runs WHERE id = ?
          """,
          nextId(sql, submissionId),
          now,
          now,
          followUp.id());
    }
  }

  private static String nextId(Sql sql, String submissionId) throws SQLException {
    String count = "UPDATE mb_submissions SET runs = runs + 1 WHERE id = ? RETURNING runs";
    return RunIds.of(
        submissionId, sql.first(count, row -> row.integer("runs"), submissionId).orElseThrow());
  }

  static List<RunState> where(Sql sql, String condition, Object... arguments) throws SQLException {
    return sql.list(
        "SELECT r.*, CASE WHEN lease_until > ${now} THEN 1 ELSE 0 END AS leased FROM mb_runs r WHERE "
            + condition
            + " ORDER BY seq",
        RunRows::read,
        arguments);
  }

  private static RunState read(Row row) throws SQLException {
    return new RunState(
        row.text("id"),
        row.text("parent_id"),
        row.text("pipeline"),
        row.text("follow_up"),
        row.text("shape"),
        row.text("status").isEmpty() ? null : row.constant("status", RunStatus.class),
        row.text("cause"),
        row.flag("ended"),
        row.text("holder"),
        row.flag("leased"),
        row.flag("cancel_requested"),
        row.integer("crashes"),
        row.text("stage"),
        row.time("stage_at"));
  }
}
