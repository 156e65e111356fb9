package dev.modelberth.registry.internal;

import dev.modelberth.format.PromptFormatter;
import dev.modelberth.pipeline.internal.StoredValue;
import dev.modelberth.pipeline.internal.Workflow;
import dev.modelberth.route.Route;
import dev.modelberth.route.RouteConflictException;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.StoredSubmission;
import dev.modelberth.submission.Submission;
import dev.modelberth.submission.SubmissionQuery;
import dev.modelberth.submission.SubmissionRefusedException;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.UnknownSubmissionException;
import dev.modelberth.submission.internal.SubmissionIds;
import dev.modelberth.submission.internal.SubmissionJson;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The submissions in the database. */
public final class SubmissionStore {
  private final Database database;
  private final Clock clock;

  SubmissionStore(Database database, Clock clock) {
    this.database = database;
    this.clock = clock;
  }

  /**
   * Stores the next version of a submission, with its first run if it has a pipeline. One that has
   * none is deployed from the start. Returns its id, or that of the one which has the draft's key.
   *
   * @throws SubmissionRefusedException if the key belongs to a different submission
   */
  public String add(Draft draft, @Nullable Workflow pipeline) {
    String name = SubmissionIds.nameOf(draft.submission().repository());
    return database.write(
        sql -> {
          // Taken first, so that hosts which race with one key use up no version.
          long version =
              sql.first(
                      "INSERT INTO mb_names VALUES (?, 0) ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING version",
                      row -> row.number("version"),
                      name)
                  .orElseThrow();
          Instant now = clock.instant();
          while (true) {
            Optional<String> earlier = withKeyOf(sql, draft);
            if (earlier.isPresent()) {
              return earlier.get();
            }
            String id = SubmissionIds.of(name, ++version);
            if (SubmissionRow.insert(
                sql,
                id,
                draft,
                pipeline == null ? SubmissionStatus.DEPLOYED : SubmissionStatus.PENDING,
                now)) {
              sql.update("UPDATE mb_names SET version = ? WHERE name = ?", version, name);
              for (StoredValue fact : draft.facts()) {
                FactStore.insert(sql, id, fact);
              }
              if (pipeline != null) {
                RunRows.insert(sql, id, pipeline, now);
              }
              return id;
            }
          }
        });
  }

  private static Optional<String> withKeyOf(Sql sql, Draft draft) throws SQLException {
    Optional<Map.Entry<String, String>> earlier =
        sql.first(
            "SELECT id, spec FROM mb_submissions WHERE idempotency_key = ?",
            row -> Map.entry(row.text("id"), row.text("spec")),
            draft.idempotencyKey());
    if (earlier.isPresent()
        && !SubmissionJson.matches(earlier.get().getValue(), draft.submission())) {
      throw new SubmissionRefusedException(
          draft.submission(),
          "its idempotency key was used for "
              + earlier.get().getKey()
              + ", which is a different submission.");
    }
    return earlier.map(Map.Entry::getKey);
  }

  /** Gives a formatter to a submission that has left its own open. Returns it as it is now. */
  public Submission settleFormatter(String id, PromptFormatter formatter) {
    return database.write(
        sql -> {
          String spec =
              sql.first(
                      "SELECT spec FROM mb_submissions WHERE id = ?${locked}",
                      row -> row.text("spec"),
                      id)
                  .orElseThrow(() -> new UnknownSubmissionException(id));
          String settled = SubmissionJson.settle(spec, formatter);
          sql.update("UPDATE mb_submissions SET spec = ? WHERE id = ?", settled, id);
          return SubmissionJson.read(settled);
        });
  }

  public Optional<StoredSubmission> find(String id) {
    return database.read(
        sql -> sql.first("SELECT * FROM mb_submissions WHERE id = ?", SubmissionRow::read, id));
  }

  public StoredSubmission get(String id) {
    return find(id).orElseThrow(() -> new UnknownSubmissionException(id));
  }

  public List<StoredSubmission> list(SubmissionQuery query) {
    StringBuilder select = new StringBuilder("SELECT * FROM mb_submissions s WHERE 1 = 1");
    List<Object> arguments = new ArrayList<>(query.statuses());
    if (!query.statuses().isEmpty()) {
      select.append(" AND status IN (").append(Sql.placeholders(arguments.size())).append(')');
    }
    query
        .developer()
        .ifPresent(
            developer -> {
              select.append(" AND developer = ?");
              arguments.add(developer);
            });
    query
        .labels()
        .forEach(
            (name, value) -> {
              select.append(
                  " AND seq IN (SELECT submission_seq FROM mb_labels WHERE name = ? AND value = ?)");
              arguments.addAll(List.of(name, value));
            });
    query
        .after()
        .ifPresent(
            id -> {
              select.append(" AND seq < (SELECT seq FROM mb_submissions WHERE id = ?)");
              arguments.add(get(id).id());
            });
    select.append(" ORDER BY seq DESC LIMIT ").append(query.limit());
    return database.read(
        sql -> sql.list(select.toString(), SubmissionRow::read, arguments.toArray()));
  }

  /** Oldest first. */
  public List<StatusChange> history(String id) {
    return database.read(
        sql ->
            sql.list(
                "SELECT * FROM mb_history WHERE submission_id = ? ORDER BY seq",
                row ->
                    new StatusChange(
                        row.time("changed_at"),
                        row.constant("status", SubmissionStatus.class),
                        row.flag("protected"),
                        row.text("actor"),
                        row.text("reason")),
                id));
  }

  /**
   * Changes the status if it is one of {@code from}, and says whether it did.
   *
   * @param automatic leaves a protected submission alone
   */
  public boolean move(
      String id,
      Set<SubmissionStatus> from,
      SubmissionStatus to,
      boolean automatic,
      String actor,
      String reason) {
    return database.write(
        sql -> {
          StatusTransition statuses = new StatusTransition(sql, id, clock.instant());
          boolean allowed = mayLeave(statuses, from, automatic);
          if (allowed) {
            statuses.set(to, actor, reason);
          }
          return allowed;
        });
  }

  /**
   * As {@link #move}, for a change that nothing forces, and that so spares what routes need.
   *
   * @throws RouteConflictException if a route needs it, unless the change is automatic
   */
  public boolean retire(
      String id,
      Set<SubmissionStatus> from,
      SubmissionStatus to,
      boolean automatic,
      String actor,
      String reason) {
    return database.write(
        sql -> {
          StatusTransition statuses = new StatusTransition(sql, id, clock.instant());
          if (!mayLeave(statuses, from, automatic)) {
            return false;
          }
          Route route = RouteRows.spared(sql).get(id);
          if (route == null) {
            statuses.set(to, actor, reason);
          } else if (!automatic) {
            throw new RouteConflictException(
                route.previous().equals(Optional.of(id)) && !route.releases().contains(id)
                    ? "Route %s keeps %s for a rollback. Drop its previous release first."
                        .formatted(route.name(), id)
                    : "Route %s needs %s. Move or remove the route first."
                        .formatted(route.name(), id));
          }
          return route == null;
        });
  }

  private static boolean mayLeave(
      StatusTransition statuses, Set<SubmissionStatus> from, boolean automatic) {
    return from.contains(statuses.status()) && !(automatic && statuses.isProtected());
  }

  public void protect(String id, boolean protect, String actor, String reason) {
    database.change(
        sql -> {
          StatusTransition statuses = new StatusTransition(sql, id, clock.instant());
          if (statuses.isProtected() != protect) {
            statuses.protect(protect, actor, reason);
          }
        });
  }

  /** Makes a submission pending again with a new run. Empty if it is pending already. */
  public Optional<String> rerun(String id, Workflow pipeline, String actor, String reason) {
    AtomicReference<String> inserted = new AtomicReference<>();
    return database.write(
        sql -> {
          Instant now = clock.instant();
          StatusTransition statuses = new StatusTransition(sql, id, now);
          if (statuses.status() == SubmissionStatus.PENDING) {
            // By this very call, if it is the repeat of a commit whose reply was lost.
            return Optional.ofNullable(inserted.get());
          }
          statuses.set(SubmissionStatus.PENDING, actor, reason);
          String runId = RunRows.insert(sql, id, pipeline, now);
          inserted.set(runId);
          return Optional.of(runId);
        });
  }

  /**
   * A submission that is about to be stored.
   *
   * @param idempotencyKey the host's, or a random one, which makes a retried insert safe
   * @param ineligibleReason an empty string for none
   * @param reason for the first line of its history
   */
  public record Draft(
      Submission submission,
      String idempotencyKey,
      String ineligibleReason,
      String reason,
      List<StoredValue> facts) {}
}
