package dev.modelberth.registry.internal;

import dev.modelberth.internal.Failures;
import dev.modelberth.registry.DatabaseException;
import io.github.resilience4j.core.IntervalFunction;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Transactions on SQLite or PostgreSQL. Thread-safe, and deaf to interrupts, which it keeps.
 *
 * <p>Work is tried again, for up to 30 seconds, after a lost connection or a deadlock. A commit
 * whose reply was lost may have taken effect, so <em>all work must be safe to repeat</em>.
 */
public final class Database implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final Duration DEFAULT_IDLE_LIMIT = Duration.ofMinutes(1);
  private static final IntervalFunction BACKOFF =
      IntervalFunction.ofExponentialRandomBackoff(20, 2, 0.5, 1000);
  private static final Set<String> TRANSIENT_STATES =
      Set.of("25P03", "40001", "40P01", "53300", "57P01", "57P02", "57P03");
  private static final int SQLITE_BUSY = 5;
  private static final Set<Integer> SQLITE_DAMAGED = Set.of(11, 26);

  private final Connections connections;
  private final Dialect dialect;
  private final String name;

  /** SQLite makes a second writer poll, so this process's writers queue here instead. */
  private final ReentrantLock sqliteWriter = new ReentrantLock(true);

  private volatile boolean patient = true;
  private volatile boolean closed;

  private Database(Connections connections, Dialect dialect, String name) {
    this.connections = connections;
    this.dialect = dialect;
    this.name = name;
  }

  static Database sqlite(Path file) {
    return new Database(new SqliteFile(file), Dialect.SQLITE, "The database " + file);
  }

  static Database of(DataSource source) {
    try (Connection connection = source.getConnection()) {
      String product = connection.getMetaData().getDatabaseProductName();
      Dialect dialect =
          switch (product) {
            case "SQLite" -> Dialect.SQLITE;
            case "PostgreSQL" -> Dialect.POSTGRESQL;
            default ->
                throw new IllegalArgumentException(
                    "Modelberth needs PostgreSQL or SQLite, and this DataSource is "
                        + product
                        + ".");
          };
      // The query string and user information can hold a password.
      String url =
          connection
              .getMetaData()
              .getURL()
              .replaceFirst("\\?.*", "")
              .replaceFirst("//[^/]*@", "//");
      return new Database(Connections.of(source), dialect, "The database " + url);
    } catch (SQLException e) {
      throw new DatabaseException("Can't connect to the database: " + Failures.describe(e), e);
    }
  }

  public Dialect dialect() {
    return dialect;
  }

  /** Starts a sentence about this database. */
  String name() {
    return name;
  }

  /** Runs statements that each see the latest commit. */
  public <T> T read(Work<T> work) {
    return retrying(connection -> work.run(new Sql(connection, dialect)));
  }

  /** Runs statements in one transaction, which an exception rolls back. */
  public <T> T write(Work<T> work) {
    return write(DEFAULT_IDLE_LIMIT, work);
  }

  /** As {@link #write(Work)}, for work that returns nothing. */
  public void change(Change change) {
    write(
        sql -> {
          change.run(sql);
          return true;
        });
  }

  /**
   * As {@link #write(Work)}.
   *
   * @param idleLimit PostgreSQL ends the transaction if this host pauses in it for longer, so that
   *     its locks don't hold up the others
   */
  <T> T write(Duration idleLimit, Work<T> work) {
    return retrying(
        connection ->
            dialect == Dialect.SQLITE
                ? inSqlite(connection, work)
                : inPostgresql(connection, idleLimit, work));
  }

  /** From now on a failure is final, so that closing does not wait for a database that is down. */
  public void stopRetrying() {
    patient = false;
  }

  @Override
  public void close() {
    closed = true;
    connections.close();
  }

  private <T> T inSqlite(Connection connection, Work<T> work) throws SQLException {
    Sql sql = new Sql(connection, dialect);
    sqliteWriter.lock();
    try {
      sql.execute("BEGIN IMMEDIATE");
      try (Undo undo = new Undo(() -> sql.execute("ROLLBACK"))) {
        T result = work.run(sql);
        sql.execute("COMMIT");
        undo.cancel();
        return result;
      }
    } finally {
      sqliteWriter.unlock();
    }
  }

  private <T> T inPostgresql(Connection connection, Duration idleLimit, Work<T> work)
      throws SQLException {
    Sql sql = new Sql(connection, dialect);
    connection.setAutoCommit(false);
    try (Undo restore = new Undo(() -> connection.setAutoCommit(true));
        Undo undo = new Undo(connection::rollback)) {
      // Counting under a row lock needs each statement to see the latest commit, whatever the
      // pool's default.
      sql.execute(
          "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = "
              + idleLimit.toMillis());
      T result = work.run(sql);
      connection.commit();
      undo.cancel();
      return result;
    }
  }

  private <T> T retrying(OnConnection<T> work) {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    boolean interrupted = false;
    try {
      for (int attempt = 1; ; attempt++) {
        if (closed) {
          throw new IllegalStateException("This Modelberth is closed.");
        }
        interrupted |= Thread.interrupted();
        try {
          return once(work);
        } catch (SQLException e) {
          // A pool gives up on a thread that is interrupted while it waits for a connection.
          boolean passing = Thread.currentThread().isInterrupted() || (patient && isTransient(e));
          if (!passing || System.nanoTime() - deadline > 0) {
            throw failure(e);
          }
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(BACKOFF.apply(attempt)));
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private <T> T once(OnConnection<T> work) throws SQLException {
    Connection connection = connections.take();
    try (Undo discard = new Undo(() -> connections.giveBack(connection, false))) {
      connection.setAutoCommit(true);
      T result = work.run(connection);
      discard.cancel();
      connections.giveBack(connection, true);
      return result;
    }
  }

  private boolean isTransient(SQLException e) {
    String state = Objects.requireNonNullElse(e.getSQLState(), "");
    return e instanceof SQLTransientException
        || e instanceof SQLRecoverableException
        || state.startsWith("08")
        || TRANSIENT_STATES.contains(state)
        || (dialect == Dialect.SQLITE && e.getErrorCode() == SQLITE_BUSY);
  }

  private DatabaseException failure(SQLException e) {
    return dialect == Dialect.SQLITE && SQLITE_DAMAGED.contains(e.getErrorCode())
        ? damaged(Failures.describe(e), e)
        : new DatabaseException(name + " failed: " + Failures.describe(e), e);
  }

  DatabaseException damaged(String detail, @Nullable Throwable cause) {
    return new DatabaseException(
        name + " is damaged, and is left as it is. Restore it from a backup. (" + detail + ")",
        cause);
  }

  /** Statements that give a value. */
  @FunctionalInterface
  public interface Work<T> {
    T run(Sql sql) throws SQLException;
  }

  /** Statements that give none. */
  @FunctionalInterface
  public interface Change {
    void run(Sql sql) throws SQLException;
  }

  private interface OnConnection<T> {
    T run(Connection connection) throws SQLException;
  }

  private interface Action {
    void run() throws SQLException;
  }

  /** Runs on close unless cancelled. As a resource, its own failure never hides the first one. */
  private static final class Undo implements AutoCloseable {
    private final Action action;
    private boolean cancelled;

    Undo(Action action) {
      this.action = action;
    }

    void cancel() {
      cancelled = true;
    }

    @Override
    public void close() throws SQLException {
      if (!cancelled) {
        action.run();
      }
    }
  }
}
