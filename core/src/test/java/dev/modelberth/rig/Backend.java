package dev.modelberth.rig;

import dev.modelberth.fixtures.Postgres;
import java.nio.file.Path;
import java.util.List;

/** The databases that one contract holds for. */
public enum Backend {
  SQLITE,
  POSTGRESQL;

  /** PostgreSQL is a server, and so is left out with the integration tests. */
  public static List<Backend> available() {
    return System.getProperty("excludedGroups", "").contains("integration")
        ? List.of(SQLITE)
        : List.of(values());
  }

  /** The JDBC URL of an empty database. */
  String newDatabase(Path folder) {
    return this == SQLITE
        ? "jdbc:sqlite:" + folder.resolve("modelberth.db")
        : Postgres.shared().newDatabase();
  }
}
