package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.internal.StoredValue;
import dev.modelberth.submission.StatusChange;
import dev.modelberth.submission.SubmissionStatus;
import dev.modelberth.submission.internal.SubmissionIds;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Stores submissions whose lives were led elsewhere. */
public final class ImportStore {
  private static final Pattern VERSION = Pattern.compile(".*_v(\\d{1,9})");

  private final Database database;

  public ImportStore(Database database) {
    this.database = database;
  }

  /** Stores one under its own id, with its history. Changes nothing if the id is taken. */
  public void add(
      String id, SubmissionStore.Draft draft, Instant created, List<StatusChange> history) {
    database.change(
        sql -> {
          reserveVersion(sql, id, SubmissionIds.nameOf(draft.submission().repository()));
          if (SubmissionRow.insert(sql, id, draft, SubmissionStatus.PENDING, created)) {
            for (StoredValue fact : draft.facts()) {
              FactStore.insert(sql, id, fact);
            }
            for (StatusChange change : history) {
              apply(sql, id, change);
            }
          }
        });
  }

  /** Adds one line to the history, or none if the change is a repeat. */
  private static void apply(Sql sql, String id, StatusChange change) throws SQLException {
    String protect = "UPDATE mb_submissions SET protected = ? WHERE id = ? AND protected <> ?";
    boolean flagged = sql.update(protect, change.isProtected(), id, change.isProtected()) > 0;
    StatusTransition statuses = new StatusTransition(sql, id, change.time());
    if (statuses.status() != change.status()) {
      statuses.set(change.status(), change.actor(), change.reason());
    } else if (flagged) {
      statuses.record(change.actor(), change.reason());
    }
  }

  /** So that the repository's next submission follows the imported one. */
  private static void reserveVersion(Sql sql, String id, String name) throws SQLException {
    Matcher version = VERSION.matcher(id);
    if (version.matches()) {
      sql.update(
          """
          INSERT INTO mb_names AS n VALUES (?, ?) ON CONFLICT (name) DO UPDATE
          SET version = excluded.version WHERE n.version < excluded.version
          """,
          name,
          Long.parseLong(version.group(1)));
    }
  }
}
