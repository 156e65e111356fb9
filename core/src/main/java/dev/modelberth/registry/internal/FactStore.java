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

  /** The result of the submission's newest run that has one, or else the fact of that name. */
  public <T> Optional<T> find(String submissionId, StageKey<T> key) {
    return database
        .read(
            sql ->
                sql.first(
                    """
            SELECT v.name, v.version, v.value, r.seq
            FROM mb_runs r JOIN mb_results v ON v.run_id = r.id
            WHERE r.submission_id = ? AND v.name = ?
            UNION ALL
            SELECT name, version, value, 0 FROM mb_facts WHERE submission_id = ? AND name = ?
            ORDER BY seq DESC LIMIT 1
            """,
                    FactStore::value,
                    submissionId,
                    key.name(),
                    submissionId,
                    key.name()))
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
