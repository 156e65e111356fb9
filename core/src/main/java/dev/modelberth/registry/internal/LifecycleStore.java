package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.RunState;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.SubmissionStatus;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What the end of a submission's life asks of the database. */
public final class LifecycleStore {
  private static final String EXPIRED = "status = 'inactive' AND protected = 0 AND status_at <= ?";

  private final Database database;
  private final Clock clock;

  public LifecycleStore(Database database, Clock clock) {
    this.database = database;
    this.clock = clock;
  }

  /** The submissions that have been inactive since that time or longer, and that nothing spares. */
  public List<String> inactiveSince(Instant cutoff) {
    Set<String> routed = routed();
    return database
        .read(
            sql ->
                sql.list(
                    "SELECT id FROM mb_submissions WHERE " + EXPIRED + " ORDER BY seq",
                    row -> row.text("id"),
                    cutoff))
        .stream()
        .filter(id -> !routed.contains(id))
        .toList();
  }

  /** The submissions that routes use, or keep for a rollback. */
  public Set<String> routed() {
    return database.read(RouteRows::spared).keySet();
  }

  /** Marks a submission as torn down, if {@link #inactiveSince} would still list it. */
  public boolean expire(String id, Instant cutoff, String actor, String reason) {
    return database.write(
        sql -> {
          StatusTransition statuses = new StatusTransition(sql, id, clock.instant());
          String check = "SELECT 1 FROM mb_submissions WHERE id = ? AND " + EXPIRED;
          boolean expired =
              sql.first(check, row -> true, id, cutoff).isPresent()
                  && !RouteRows.spared(sql).containsKey(id);
          if (expired) {
            statuses.set(SubmissionStatus.TORNDOWN, actor, reason);
          }
          return expired;
        });
  }

  /** The results under that key of submissions that are protected, or had not ended by then. */
  public <T> List<T> resultsInUse(StageKey<T> key, Instant cutoff) {
    return results(
        key,
        """
        SELECT id FROM mb_submissions WHERE status IN ('pending', 'deployed', 'inactive') OR protected = 1
        UNION SELECT id FROM mb_submissions WHERE status_at > ?
        """,
        cutoff);
  }

  /**
   * The results under that key of submissions that failed or were torn down within a span, or whose
   * protection has changed since {@code lastLook}.
   */
  public <T> List<T> resultsEnded(
      StageKey<T> key, Instant after, Instant cutoff, Instant lastLook) {
    return results(
        key,
        """
        SELECT h.submission_id FROM mb_history h JOIN mb_submissions s ON s.id = h.submission_id
        WHERE h.status IN ('failed', 'torndown') AND s.status_at <= ?
          AND (h.changed_at BETWEEN ? AND ? OR h.changed_at >= ?)
        """,
        cutoff,
        after,
        cutoff,
        lastLook);
  }

  private <T> List<T> results(StageKey<T> key, String submissions, Object... arguments) {
    String query =
        "SELECT v.* FROM mb_runs r JOIN mb_results v ON v.run_id = r.id WHERE r.submission_id IN ("
            + submissions
            + ") AND v.name = ?";
    Object[] all = Stream.concat(Stream.of(arguments), Stream.of(key.name())).toArray();
    return database.read(sql -> sql.list(query, row -> FactStore.value(row).as(key), all));
  }

  /**
   * A value that changes with every vote, and with every change of a status, a protection or a
   * route.
   */
  public String changeMarker() {
    String query =
        "SELECT (SELECT coalesce(max(seq), 0) FROM mb_history) + (SELECT version FROM mb_traffic) AS changes, (SELECT coalesce(sum(battles), 0) FROM mb_standings) AS battles";
    return database
        .read(sql -> sql.first(query, row -> row.number("changes") + " " + row.number("battles")))
        .orElseThrow();
  }

  /** The blends that are deployed, or that this actor was the last to change. */
  public List<StoredSubmission> blends(String actor) {
    String query =
        """
        SELECT * FROM mb_submissions s WHERE pipeline = '' AND (status = 'deployed' OR (status = 'inactive'
          AND ? = (SELECT actor FROM mb_history h WHERE h.submission_id = s.id ORDER BY h.seq DESC LIMIT 1)))
        """;
    return database.read(sql -> sql.list(query, SubmissionRow::read, actor)).stream()
        .filter(stored -> stored.submission().isBlend())
        .toList();
  }

  public boolean isInService(String id) {
    return database.read(sql -> InService.holds(sql, id));
  }

  /**
   * Records a restart of a deployed submission, unless it has had a run since it was looked at.
   *
   * @param newest its newest run then
   */
  public Optional<String> restart(RunState newest, Workflow pipeline) {
    String id = newest.submissionId();
    return database.write(
        sql -> {
          Instant now = clock.instant();
          SubmissionStatus status = new StatusTransition(sql, id, now).status();
          List<RunState> runs = RunRows.where(sql, "submission_id = ?", id);
          if (status != SubmissionStatus.DEPLOYED
              || !runs.get(runs.size() - 1).id().equals(newest.id())) {
            return Optional.empty();
          }
          String parent = sql.first(InService.RUN, row -> row.text("id"), id).orElseThrow();
          Workflow.Branch branch =
              new Workflow.Branch(pipeline.restart().orElseThrow(), false, false);
          return Optional.of(RunRows.insert(sql, id, parent, pipeline.name(), branch, now));
        });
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
