package dev.modelberth.rig;

import dev.modelberth.fixtures.Postgres;
import java.nio.file.Path;

/** The databases that one contract holds for. */
public enum Backend {
  SQLITE,
  POSTGRESQL;

  /** The JDBC URL of an empty database. */
  String newDatabase(Path folder) {
    return this == SQLITE
        ? "jdbc:sqlite:" + folder.resolve("modelberth.db")
        : Postgres.shared().newDatabase();
  }
}
