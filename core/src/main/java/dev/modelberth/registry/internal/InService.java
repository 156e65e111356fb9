package dev.modelberth.registry.internal;

import java.sql.SQLException;

/** A submission is in service while it is deployed, and through a redeploy that began then. */
final class InService {
  /** A condition on the submission {@code s}. */
  static final String CONDITION =
      """
      (s.status = 'deployed' OR (s.status = 'pending' AND 'deployed' = (
        SELECT h.status FROM mb_history h WHERE h.submission_id = s.id AND h.status <> 'pending'
        ORDER BY h.seq DESC LIMIT 1)))
      """;

  /** Selects the id of the run whose deployment it is, given the submission's. */
  static final String RUN =
      """
      SELECT id FROM mb_runs
      WHERE submission_id = ? AND parent_id = '' AND status = 'succeeded' AND ended = 1
      ORDER BY seq DESC LIMIT 1
      """;

  private InService() {}

  static boolean holds(Sql sql, String submissionId) throws SQLException {
    return sql.first(
            "SELECT 1 FROM mb_submissions s WHERE s.id = ? AND " + CONDITION,
            row -> true,
            submissionId)
        .isPresent();
  }
}
