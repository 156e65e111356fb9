package dev.modelberth.registry.internal;

import static java.util.stream.Collectors.toMap;

import dev.modelberth.internal.Digests;
import dev.modelberth.pipeline.StageKey;
import dev.modelberth.pipeline.internal.StoredValue;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;

/** What is known of a submission beyond its row: its runs' results, its facts, and small files. */
public final class FactStore {

  private final Database database;

  FactStore(Database database) {
    this.database = database;
  }

  /**
   * The result of the submission's newest run that has one, or else the fact of that name. A
   * redeploy that did not succeed counts last, unless it left the submission failed.
   */
  public <T> Optional<T> find(String submissionId, StageKey<T> key) {
    String newest =
        """
        SELECT v.name, v.version, v.value, r.seq AS seq, CASE WHEN r.parent_id = '' AND s.status <> 'failed'
          AND r.status NOT IN ('', 'succeeded') THEN 1 ELSE 0 END AS abandoned
        FROM mb_runs r JOIN mb_results v ON v.run_id = r.id JOIN mb_submissions s ON s.id = r.submission_id
        WHERE r.submission_id = ? AND v.name = ?
        UNION ALL
        SELECT name, version, value, 0, 1 FROM mb_facts WHERE submission_id = ? AND name = ?
        ORDER BY abandoned, seq DESC LIMIT 1
        """;
    return first(key, newest, submissionId, key.name(), submissionId, key.name());
  }

  /** The result that belongs to what now serves users: a redeploy's counts once it has passed. */
  public <T> Optional<T> findInService(String submissionId, StageKey<T> key) {
    String serving =
        """
        SELECT v.* FROM mb_runs r JOIN mb_results v ON v.run_id = r.id JOIN mb_submissions s ON s.id = r.submission_id
        WHERE r.submission_id = ? AND v.name = ? AND
        """
            + InService.CONDITION
            + " AND ("
            + InService.RUN
            + ") IN (r.id, r.parent_id) ORDER BY r.seq DESC LIMIT 1";
    return first(key, serving, submissionId, key.name(), submissionId);
  }

  /** The result of a run that has not ended, and has put its submission on a route. */
  public <T> Optional<T> findInPromotion(String submissionId, StageKey<T> key) {
    String promoted =
        """
      SELECT v.* FROM mb_runs r JOIN mb_results v ON v.run_id = r.id
      WHERE r.submission_id = ? AND v.name = ? AND r.parent_id = '' AND r.ended = 0
        AND EXISTS (SELECT 1 FROM mb_routes WHERE r.submission_id IN (stable, candidate))
      """;
    return first(key, promoted, submissionId, key.name());
  }

  /** The result of the newest run that has one, however that run ended. */
  public <T> Optional<T> findLatest(String submissionId, StageKey<T> key) {
    String latest =
        "SELECT v.* FROM mb_runs r JOIN mb_results v ON v.run_id = r.id WHERE r.submission_id = ? AND v.name = ? ORDER BY r.seq DESC LIMIT 1";
    return first(key, latest, submissionId, key.name());
  }

  private <T> Optional<T> first(StageKey<T> key, String query, Object... arguments) {
    return database
        .read(sql -> sql.first(query, FactStore::value, arguments))
        .map(value -> value.as(key));
  }

  /** Stores a fact, unless the submission has one of that name. Returns the one that it now has. */
  public <T> T putIfAbsent(String submissionId, StageKey<T> key, T value) {
    database.change(sql -> insert(sql, submissionId, StoredValue.of(key, value)));
    return find(submissionId, key).orElseThrow();
  }

  static void insert(Sql sql, String submissionId, StoredValue fact) throws SQLException {
    sql.update(
        "INSERT INTO mb_facts (submission_id, name, version, value) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
        submissionId,
        fact.key(),
        fact.version(),
        fact.text());
  }

  /** Stores files, each once however often it is given, and returns their SHA-256 by name. */
  public Map<String, String> putBlobs(Map<String, byte[]> files) {
    return files.entrySet().stream()
        .collect(toMap(Map.Entry::getKey, file -> putBlob(file.getValue())));
  }

  public Map<String, byte[]> blobs(Map<String, String> sha256ByName) {
    return sha256ByName.entrySet().stream()
        .collect(toMap(Map.Entry::getKey, file -> blob(file.getValue())));
  }

  private String putBlob(byte[] content) {
    String sha256 = Digests.sha256(content);
    if (database
        .read(sql -> sql.first("SELECT 1 FROM mb_blobs WHERE sha256 = ?", row -> true, sha256))
        .isEmpty()) {
      database.write(
          sql ->
              sql.update(
                  "INSERT INTO mb_blobs (sha256, content) VALUES (?, ?) ON CONFLICT DO NOTHING",
                  sha256,
                  content));
    }
    return sha256;
  }

  private byte[] blob(String sha256) {
    return database
        .read(
            sql ->
                sql.first(
                    "SELECT content FROM mb_blobs WHERE sha256 = ?",
                    row -> row.bytes("content"),
                    sha256))
        .orElseThrow(() -> database.damaged("file " + sha256 + " is missing", null));
  }

  static StoredValue value(Row row) throws SQLException {
    return new StoredValue(row.text("name"), row.integer("version"), row.text("value"));
  }
}
