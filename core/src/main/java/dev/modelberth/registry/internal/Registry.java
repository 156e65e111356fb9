package dev.modelberth.registry.internal;

import java.nio.file.Path;
import java.time.Clock;
import javax.sql.DataSource;

/** One open database, and its tables. */
public final class Registry implements AutoCloseable {
  private final Database database;
  private final String installation;
  private final JdbcJournal journal;
  private final SubmissionStore submissions;
  private final FactStore facts;

  private Registry(Database database, Clock clock) {
    this.database = database;
    try {
      this.installation = Schema.open(database);
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
    this.journal = new JdbcJournal(database, clock);
    this.submissions = new SubmissionStore(database, clock);
    this.facts = new FactStore(database);
  }

  public static Registry open(Path sqliteFile, Clock clock) {
    return new Registry(Database.sqlite(sqliteFile), clock);
  }

  public static Registry open(DataSource source, Clock clock) {
    return new Registry(Database.of(source), clock);
  }

  public Database database() {
    return database;
  }

  /** Made at random with the database. Whatever its hosts create is labelled with it. */
  public String installation() {
    return installation;
  }

  public JdbcJournal journal() {
    return journal;
  }

  public SubmissionStore submissions() {
    return submissions;
  }

  public FactStore facts() {
    return facts;
  }

  @Override
  public void close() {
    database.close();
  }
}
