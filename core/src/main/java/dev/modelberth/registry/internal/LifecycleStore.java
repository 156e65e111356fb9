package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.StageKey;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Clock;
import java.time.Instant;
import java.util.List;

/** What the end of a submission's life asks of the database. */
public final class LifecycleStore {
  private static final String EXPIRED = "status = 'inactive' AND protected = 0 AND status_at <= ?";

  private final Database database;
  private final Clock clock;

  /**
   * A result of some run, and how its submission stands.
   *
   * @param needed whether the submission is protected, or has yet to fail or be torn down
   * @param since when the submission took its status
   */
  public record Use<T>(T result, boolean needed, Instant since) {}

  public LifecycleStore(Database database, Clock clock) {
    this.database = database;
    this.clock = clock;
  }

  /** The unprotected submissions that have been inactive since that time, or longer. */
  public List<String> inactiveSince(Instant cutoff) {
    return database.read(
        sql ->
            sql.list(
                "SELECT id FROM mb_submissions WHERE " + EXPIRED + " ORDER BY seq",
                row -> row.text("id"),
                cutoff));
  }

  /** Marks a submission as torn down, if {@link #inactiveSince} would still list it. */
  public boolean expire(String id, Instant cutoff, String actor, String reason) {
    return database.write(
        sql -> {
          StatusTransition statuses = new StatusTransition(sql, id, clock.instant());
          String check = "SELECT 1 FROM mb_submissions WHERE id = ? AND " + EXPIRED;
          boolean expired = sql.first(check, row -> true, id, cutoff).isPresent();
          if (expired) {
            statuses.set(SubmissionStatus.TORNDOWN, actor, reason);
          }
          return expired;
        });
  }

  /** Every result under that key, from every run. */
  public <T> List<Use<T>> uses(StageKey<T> key) {
    return database.read(
        sql ->
            sql.list(
                """
                SELECT v.name, v.version, v.value, s.status, s.protected, s.status_at
                FROM mb_results v JOIN mb_runs r ON r.id = v.run_id
                JOIN mb_submissions s ON s.id = r.submission_id WHERE v.name = ?
                """,
                row ->
                    new Use<>(
                        FactStore.value(row).as(key),
                        row.flag("protected")
                            || !List.of("failed", "torndown").contains(row.text("status")),
                        row.time("status_at")),
                key.name()));
  }

  /** The submissions that are pending, or whose status or protection changed since that time. */
  public List<StoredSubmission> changingSince(Instant time) {
    return database.read(
        sql ->
            sql.list(
                """
                SELECT * FROM mb_submissions WHERE status = 'pending'
                  OR id IN (SELECT submission_id FROM mb_history WHERE changed_at > ?)
                """,
                SubmissionRow::read,
                time));
  }
}
