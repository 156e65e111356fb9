package dev.modelberth.registry.internal;

import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.UnknownSubmissionException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Map;

/**
 * Changes one submission's status inside a transaction, with all that must change along with it.
 */
final class StatusTransition {
  private final Sql sql;
  private final String id;
  private final Instant now;
  private SubmissionStatus status;
  private boolean isProtected;

  /** Locks the submission until the transaction ends. */
  StatusTransition(Sql sql, String id, Instant now) throws SQLException {
    this.sql = sql;
    this.id = id;
    this.now = now;
    Map.Entry<SubmissionStatus, Boolean> current =
        sql.first(
                "SELECT status, protected FROM mb_submissions WHERE id = ?${locked}",
                row ->
                    Map.entry(
                        row.constant("status", SubmissionStatus.class), row.flag("protected")),
                id)
            .orElseThrow(() -> new UnknownSubmissionException(id));
    this.status = current.getKey();
    this.isProtected = current.getValue();
  }

  SubmissionStatus status() {
    return status;
  }

  boolean isProtected() {
    return isProtected;
  }

  /** Whether an automatic action may deactivate it. */
  boolean mayRetire() {
    return status == SubmissionStatus.DEPLOYED && !isProtected;
  }

  /** Records the status. What it no longer needs falls due in the same transaction. */
  void set(SubmissionStatus next, String actor, String reason) throws SQLException {
    status = next;
    sql.update("UPDATE mb_submissions SET status = ?, status_at = ? WHERE id = ?", next, now, id);
    record(actor, reason);
    switch (next) {
      case INACTIVE -> ResourceRows.stopDeployment(sql, id);
      case FAILED, TORNDOWN ->
          ResourceRows.fallDue(sql, "submission_id = ? AND lifetime = 'deployment'", id);
      case PENDING, DEPLOYED -> {}
    }
    if (next != SubmissionStatus.DEPLOYED) {
      sql.update(
          "UPDATE mb_runs SET cancel_requested = 1 WHERE submission_id = ? AND ended = 0", id);
    }
  }

  void protect(boolean protect, String actor, String reason) throws SQLException {
    isProtected = protect;
    sql.update("UPDATE mb_submissions SET protected = ? WHERE id = ?", protect, id);
    record(actor, reason);
  }

  /** Adds the status and protection as they are now to the history. */
  void record(String actor, String reason) throws SQLException {
    sql.update(
        "INSERT INTO mb_history (submission_id, changed_at, status, protected, actor, reason) VALUES (?, ?, ?, ?, ?, ?)",
        id,
        now,
        status,
        isProtected,
        actor,
        reason);
  }
}
