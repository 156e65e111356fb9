package dev.modelberth.registry.internal;

import dev.modelberth.registry.DatabaseException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Properties;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connections to a SQLite file of our own, kept for reuse. */
final class SqliteFile implements Connections {
  private static final Logger LOG = LoggerFactory.getLogger(SqliteFile.class);
  private static final int MAX_IDLE = 8;

  private final Path file;
  private final java.sql.Driver driver;
  private final Deque<Connection> idle = new ArrayDeque<>();
  private boolean closed;

  SqliteFile(Path file) {
    this.file = file.toAbsolutePath();
    try {
      driver =
          Class.forName("org.sqlite.JDBC")
              .asSubclass(java.sql.Driver.class)
              .getConstructor()
              .newInstance();
    } catch (ReflectiveOperationException e) {
      throw new DatabaseException(
          "Can't open "
              + file
              + ": org.xerial:sqlite-jdbc is not on the class path. Add it, or give Modelberth a DataSource.",
          e);
    }
  }

  @Override
  public Connection take() throws SQLException {
    synchronized (this) {
      if (!idle.isEmpty()) {
        return idle.pop();
      }
    }
    Properties settings = new Properties();
    settings.setProperty("busy_timeout", "20000");
    // A resource's record must be on the disk before the resource is created.
    settings.setProperty("synchronous", "FULL");
    settings.setProperty("jdbc.get_generated_keys", "false");
    return driver.connect("jdbc:sqlite:" + file.toUri(), settings);
  }

  @Override
  public void giveBack(Connection connection, boolean reusable) throws SQLException {
    synchronized (this) {
      if (reusable && !closed && idle.size() < MAX_IDLE) {
        idle.push(connection);
        return;
      }
    }
    connection.close();
  }

  @Override
  public synchronized void close() {
    closed = true;
    while (!idle.isEmpty()) {
      try {
        idle.pop().close();
      } catch (SQLException e) {
        LOG.warn("Could not close {}", file, e);
      }
    }
  }
}
