package dev.modelberth.registry.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.modelberth.internal.base.Versions;
import dev.modelberth.registry.DatabaseException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** Creates and migrates the tables. Hosts that start together take turns. */
final class Schema {
  /** The scripts that lead to each version, the first from an empty database. */
  private static final List<List<String>> MIGRATIONS =
      List.of(
          List.of("v1/submissions.sql", "v1/journal.sql", "v1/arena.sql"),
          List.of("v2/upkeep.sql", "v2/routes.sql", "v2/bases.sql"));

  static final int VERSION = MIGRATIONS.size();

  /** Any number that a host is unlikely to use for a lock of its own. */
  private static final long ADVISORY_LOCK = 0x6d6f_6465_6c62_7274L;

  /** Checking a file reads all of it. Damage in a larger one is named when a query meets it. */
  private static final long MAX_CHECKED_BYTES = 64 << 20;

  private Schema() {}

  /** Brings the database to this release's version, and returns its installation's id. */
  static String open(Database database) {
    if (database.dialect() == Dialect.SQLITE) {
      requireSound(database);
    }
    int found = database.read(sql -> version(database, sql));
    if (database.dialect() == Dialect.SQLITE) {
      database.read(sql -> sql.first("PRAGMA journal_mode = WAL", row -> true));
    }
    if (found < VERSION) {
      database.change(sql -> migrate(database, sql));
    }
    return database
        .read(
            sql -> sql.first("SELECT installation FROM mb_schema", row -> row.text("installation")))
        .orElseThrow();
  }

  private static void migrate(Database database, Sql sql) throws SQLException {
    if (sql.dialect() == Dialect.POSTGRESQL) {
      sql.execute("SELECT pg_advisory_xact_lock(" + ADVISORY_LOCK + ")");
    }
    int found = version(database, sql);
    if (found == 0) {
      sql.execute("CREATE TABLE mb_schema (version INTEGER NOT NULL, installation TEXT NOT NULL)");
      sql.update(
          "INSERT INTO mb_schema VALUES (0, ?)",
          UUID.randomUUID().toString().replace("-", "").substring(0, 12));
    }
    for (List<String> scripts : MIGRATIONS.subList(found, VERSION)) {
      for (String script : scripts) {
        for (String statement : statements(script)) {
          sql.execute(statement);
        }
      }
    }
    sql.update("UPDATE mb_schema SET version = ?", VERSION);
  }

  /** 0 for a database that has none of our tables. */
  private static int version(Database database, Sql sql) throws SQLException {
    String exists =
        sql.dialect() == Dialect.SQLITE
            ? "SELECT 1 FROM sqlite_master WHERE name = 'mb_schema'"
            : "SELECT 1 FROM pg_tables WHERE tablename = 'mb_schema' AND schemaname = ANY (current_schemas(false))";
    if (sql.first(exists, row -> true).isEmpty()) {
      return 0;
    }
    int version =
        sql.first("SELECT version FROM mb_schema", row -> row.integer("version"))
            .orElseThrow(() -> database.damaged("mb_schema has no row", null));
    Versions.require(
        "The schema of " + database.name(),
        version,
        VERSION,
        fault -> new DatabaseException(fault, null));
    return version;
  }

  private static void requireSound(Database database) {
    String bytes =
        "SELECT page_count * page_size AS bytes FROM pragma_page_count(), pragma_page_size()";
    if (database.read(sql -> sql.first(bytes, row -> row.number("bytes"))).orElse(0L)
        <= MAX_CHECKED_BYTES) {
      String verdict =
          database
              .read(sql -> sql.first("PRAGMA quick_check(1)", row -> row.text("quick_check")))
              .orElse("");
      if (!verdict.equals("ok")) {
        throw database.damaged(verdict.replace('\n', ' '), null);
      }
    }
  }

  private static List<String> statements(String script) {
    try (InputStream in = requireNonNull(Schema.class.getResourceAsStream(script), script)) {
      String text = new String(in.readAllBytes(), UTF_8).replaceAll("--.*", "");
      return Stream.of(text.split(";", -1)).filter(statement -> !statement.isBlank()).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
