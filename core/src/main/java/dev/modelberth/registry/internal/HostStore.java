package dev.modelberth.registry.internal;

import dev.modelberth.pipeline.internal.HostIds;
import dev.modelberth.route.internal.Observations;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** The hosts that chat: their leases, and how far each has followed the changes to what serves. */
public final class HostStore {
  private static final Duration REMEMBERED = Duration.ofDays(1);

  private final Database database;

  HostStore(Database database) {
    this.database = database;
  }

  /**
   * Where the database stands. If it is as before, a host has nothing to take up.
   *
   * @param version rises with each change that hosts must drain for
   * @param statuses rises with each change of a submission's status
   */
  public record Marker(long version, long statuses) {}

  public Marker marker() {
    return database
        .read(
            sql ->
                sql.first(
                    "SELECT version, (SELECT coalesce(max(seq), 0) FROM mb_history) AS statuses FROM mb_traffic",
                    row -> new Marker(row.number("version"), row.number("statuses"))))
        .orElseThrow();
  }

  /**
   * Asks every host to take up all that is committed by now, and returns the version to wait for.
   */
  public long announce() {
    return database.write(HostStore::raiseVersion);
  }

  static long raiseVersion(Sql sql) throws SQLException {
    return sql.first(
            "UPDATE mb_traffic SET version = version + 1 RETURNING version",
            row -> row.number("version"))
        .orElseThrow();
  }

  /** Renews a host's lease, and adds its observations unless the batch of that number is stored. */
  public void report(
      String host, Duration lease, long drained, long batchNumber, Observations.Batch batch) {
    database.write(
        lease,
        sql -> {
          long stored =
              sql.first(
                      """
          INSERT INTO mb_hosts VALUES (?, ${now} + ?, ?, 0)
          ON CONFLICT (id) DO UPDATE SET lease_until = excluded.lease_until, drained = excluded.drained
          RETURNING batches
          """,
                      row -> row.number("batches"),
                      host,
                      lease.toMillis(),
                      drained)
                  .orElseThrow();
          if (stored < batchNumber && !batch.equals(Observations.Batch.EMPTY)) {
            sql.update("UPDATE mb_hosts SET batches = ? WHERE id = ?", batchNumber, host);
            TrialRows.add(sql, batch);
          }
          return true;
        });
  }

  /** Also forgets the hosts that died long ago. */
  public void leave(String host) {
    database.change(
        sql ->
            sql.update(
                "DELETE FROM mb_hosts WHERE id = ? OR lease_until < ${now} - ?",
                host,
                REMEMBERED.toMillis()));
  }

  /** The living hosts that have not yet drained for this version. */
  public List<String> behind(long version) {
    return database
        .read(
            sql ->
                sql.list(
                    "SELECT id FROM mb_hosts WHERE drained < ? AND lease_until > ${now}",
                    row -> row.text("id"),
                    version))
        .stream()
        .filter(host -> !HostIds.isDead(host))
        .toList();
  }
}
