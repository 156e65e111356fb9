package dev.modelberth.registry.internal;

import java.nio.file.Path;
import java.time.Clock;
import javax.sql.DataSource;

/**
 * One open database, and its tables.
 *
 * @param installation made at random with the database. Whatever its hosts create is labelled with
 *     it.
 */
public record Registry(
    Database database,
    String installation,
    JdbcJournal journal,
    SubmissionStore submissions,
    FactStore facts,
    BattleStore battles,
    RatingStore ratings,
    LifecycleStore lifecycle,
    RouteStore routes,
    HostStore hosts,
    SharedServerStore servers)
    implements AutoCloseable {
  public static Registry open(Path sqliteFile, Clock clock) {
    return open(Database.sqlite(sqliteFile), clock);
  }

  public static Registry open(DataSource source, Clock clock) {
    return open(Database.of(source), clock);
  }

  private static Registry open(Database database, Clock clock) {
    try {
      return new Registry(
          database,
          Schema.open(database),
          new JdbcJournal(database, clock),
          new SubmissionStore(database, clock),
          new FactStore(database),
          new BattleStore(database, clock),
          new RatingStore(database),
          new LifecycleStore(database, clock),
          new RouteStore(database, clock),
          new HostStore(database),
          new SharedServerStore(database, clock));
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
  }

  @Override
  public void close() {
    database.close();
  }
}
