package dev.modelberth.registry.internal;

import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.internal.SubmissionJson;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A row of the table of submissions. */
record SubmissionRow(
    String id,
    Submission submission,
    Instant created,
    SubmissionStatus status,
    Instant statusSince,
    boolean isProtected,
    Optional<String> ineligibleReason,
    Optional<String> pipeline)
    implements StoredSubmission {

  static StoredSubmission read(Row row) throws SQLException {
    return new SubmissionRow(
        row.text("id"),
        SubmissionJson.read(row.text("spec")),
        row.time("created_at"),
        row.constant("status", SubmissionStatus.class),
        row.time("status_at"),
        row.flag("protected"),
        filled(row.text("ineligible_reason")),
        filled(row.text("pipeline")));
  }

  /**
   * Inserts a submission with its labels and the first line of its history.
   *
   * @return false, with nothing changed, if the id or the idempotency key is taken
   */
  static boolean insert(
      Sql sql, String id, SubmissionStore.Draft draft, SubmissionStatus status, Instant now)
      throws SQLException {
    Submission submission = draft.submission();
    Optional<Long> seq =
        sql.first(
            """
            INSERT INTO mb_submissions (id, idempotency_key, spec, developer, created_at, status,
              status_at, ineligible_reason)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING seq
            """,
            row -> row.number("seq"),
            id,
            draft.idempotencyKey(),
            SubmissionJson.write(submission),
            submission.developer(),
            now,
            status,
            now,
            draft.ineligibleReason());
    if (seq.isPresent()) {
      sql.batch(
          "INSERT INTO mb_labels (name, value, submission_seq) VALUES (?, ?, ?)",
          submission.labels().entrySet(),
          label -> List.of(label.getKey(), label.getValue(), seq.get()));
      new StatusTransition(sql, id, now)
          .record(
              submission.developer().isEmpty() ? "host" : submission.developer(), draft.reason());
    }
    return seq.isPresent();
  }

  private static Optional<String> filled(String text) {
    return Optional.of(text).filter(present -> !present.isEmpty());
  }

  @Override
  public String toString() {
    return id + " (" + status + ")";
  }
}
