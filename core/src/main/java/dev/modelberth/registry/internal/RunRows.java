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
    int number =
        sql.first(
                "UPDATE mb_submissions SET runs = runs + 1 WHERE id = ? RETURNING runs",
                row -> row.integer("runs"),
                submissionId)
            .orElseThrow();
    String id = RunIds.of(submissionId, number);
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
