package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.internal.StoredValue;
import dev.modelberth.submission.SubmissionStatus;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The servers that adapters share, and who uses each. Changes are made under one lock, so a server
 * is never closed as an adapter joins it.
 */
public final class SharedServerStore {
  private static final String UNUSED =
      "NOT EXISTS (SELECT 1 FROM mb_attachments a WHERE a.server = mb_servers.name)";

  /** Covers the replies in progress of a host that dies while it moves their adapter. */
  private static final Duration DRAIN_ALLOWANCE = Duration.ofMinutes(2);

  /**
   * A server.
   *
   * @param artifacts the base's id, and then those of the adapters that it starts with
   * @param endpoint empty until it has answered
   */
  public record Server(
      String name,
      String ref,
      String base,
      String lineage,
      List<String> artifacts,
      String endpoint,
      Duration grace) {
    public List<String> started() {
      return artifacts.subList(1, artifacts.size());
    }
  }

  /** A submission's use of an adapter. It is busy while that submission has an open run. */
  public record Attachment(
      String ref, String submissionId, String adapter, Server server, boolean busy) {}

  /** Picks one of a base's servers for an adapter, or makes up a new one. */
  public interface Placement {
    Server choose(List<Server> oldestFirst, List<Attachment> attachments);
  }

  private final Database database;
  private final Clock clock;

  SharedServerStore(Database database, Clock clock) {
    this.database = database;
    this.clock = clock;
  }

  public Optional<Attachment> find(String ref) {
    return database.read(sql -> attachments(sql, "a.ref = ?", ref)).stream().findFirst();
  }

  public List<Attachment> of(String submissionId) {
    return database.read(sql -> attachments(sql, "a.submission_id = ?", submissionId));
  }

  public List<Attachment> inLineage(String lineage) {
    return database.read(sql -> attachments(sql, "s.lineage = ?", lineage));
  }

  /** Those of the oldest server first. */
  public List<Attachment> attachments() {
    return database.read(sql -> attachments(sql, "1 = 1"));
  }

  public List<Server> servers() {
    return database.read(
        sql -> sql.list("SELECT * FROM mb_servers ORDER BY seq", SharedServerStore::server));
  }

  /** Records the attachment and any new server, unless it is on record. */
  public Attachment attach(
      String ref, String submissionId, String adapter, String base, Placement placement) {
    return locked(
        sql -> {
          if (attachments(sql, "a.ref = ?", ref).isEmpty()) {
            String open = "SELECT * FROM mb_servers WHERE base = ? AND closing = 0 ORDER BY seq";
            Server server =
                placement.choose(
                    sql.list(open, SharedServerStore::server, base),
                    attachments(sql, "s.base = ?", base));
            sql.update(
                "INSERT INTO mb_servers (name, ref, base, lineage, artifacts, grace) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                server.name(),
                server.ref(),
                base,
                server.lineage(),
                String.join(",", server.artifacts()),
                server.grace().toMillis());
            sql.update(
                "INSERT INTO mb_attachments (ref, submission_id, adapter, server) VALUES (?, ?, ?, ?)",
                ref,
                submissionId,
                adapter,
                server.name());
          }
          return attachments(sql, "a.ref = ?", ref).get(0);
        });
  }

  public void answered(String server, String endpoint) {
    database.write(
        sql -> sql.update("UPDATE mb_servers SET endpoint = ? WHERE name = ?", endpoint, server));
  }

  /** Begins the server's grace period anew, if it has ever answered. */
  public void detach(String ref) {
    locked(
        sql -> {
          long now = clock.millis();
          sql.update(
              """
              UPDATE mb_servers SET keep_until = ? + grace
              WHERE name = (SELECT server FROM mb_attachments WHERE ref = ?) AND endpoint <> '' AND grace > 0
              """,
              now,
              ref);
          return sql.update("DELETE FROM mb_attachments WHERE ref = ?", ref);
        });
  }

  /**
   * Moves a deployed submission that has no open run to another server, and corrects its results.
   * The old server is kept until it is {@link #drained}.
   *
   * @return false if either has changed since it was read
   */
  public boolean move(Attachment moving, Server to, List<StoredValue> results) {
    String id = moving.submissionId();
    return locked(
        sql -> {
          if (new StatusTransition(sql, id, clock.instant()).status() != SubmissionStatus.DEPLOYED
              || !attachments(sql, "a.ref = ?", moving.ref()).equals(List.of(moving))
              || attachments(sql, "s.name = ? AND s.endpoint = ?", to.name(), to.endpoint())
                  .isEmpty()) {
            return false;
          }
          sql.update("UPDATE mb_attachments SET server = ? WHERE ref = ?", to.name(), moving.ref());
          sql.update(
              "UPDATE mb_servers SET keep_until = ? WHERE name = ?",
              clock.instant().plus(DRAIN_ALLOWANCE),
              moving.server().name());
          sql.batch(
              "UPDATE mb_results SET value = ? WHERE name = ? AND run_id IN (SELECT id FROM mb_runs WHERE submission_id = ? AND ("
                  + InService.RUN
                  + ") IN (id, parent_id))",
              results,
              result -> List.of(result.text(), result.key(), id, id));
          return true;
        });
  }

  public void drained(String server) {
    database.write(
        sql -> sql.update("UPDATE mb_servers SET keep_until = 0 WHERE name = ?", server));
  }

  /** The servers that nobody uses and whose time is up, with those whose removal has begun. */
  public List<Server> expired() {
    String query =
        "SELECT * FROM mb_servers WHERE closing = 1 OR (keep_until <= ? AND " + UNUSED + ")";
    return database.read(sql -> sql.list(query, SharedServerStore::server, clock.instant()));
  }

  /** Closes an expired server to new adapters for good. False if one has joined it meanwhile. */
  public boolean close(String server) {
    String update =
        "UPDATE mb_servers SET closing = 1 WHERE name = ? AND (closing = 1 OR keep_until <= ?) AND "
            + UNUSED;
    return locked(sql -> sql.update(update, server, clock.instant()) > 0);
  }

  public void removed(String server) {
    database.write(sql -> sql.update("DELETE FROM mb_servers WHERE name = ?", server));
  }

  private <T> T locked(Database.Work<T> work) {
    return database.write(
        sql -> {
          sql.update(
              "INSERT INTO mb_limits VALUES ('shared servers') ON CONFLICT (kind) DO UPDATE SET kind = excluded.kind");
          return work.run(sql);
        });
  }

  private static List<Attachment> attachments(Sql sql, String condition, Object... arguments)
      throws SQLException {
    return sql.list(
        """
        SELECT s.*, a.ref AS attachment, a.submission_id, a.adapter,
          (SELECT count(*) FROM mb_runs r WHERE r.submission_id = a.submission_id AND r.ended = 0) AS busy
        FROM mb_attachments a JOIN mb_servers s ON s.name = a.server WHERE
        """
            + condition
            + " ORDER BY s.seq, a.seq",
        row ->
            new Attachment(
                row.text("attachment"),
                row.text("submission_id"),
                row.text("adapter"),
                server(row),
                row.flag("busy")),
        arguments);
  }

  private static Server server(Row row) throws SQLException {
    return new Server(
        row.text("name"),
        row.text("ref"),
        row.text("base"),
        row.text("lineage"),
        List.of(row.text("artifacts").split(",", -1)),
        row.text("endpoint"),
        Duration.ofMillis(row.number("grace")));
  }
}
