package dev.modelberth.rig;

import com.zaxxer.hikari.HikariDataSource;
import dev.modelberth.Modelberth;
import dev.modelberth.ModelberthBuilder;
import dev.modelberth.Pipeline;
import dev.modelberth.fixtures.JavaProcess;
import dev.modelberth.fixtures.Postgres;
import dev.modelberth.source.ModelSource;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.sqlite.SQLiteDataSource;

/**
 * One database and one world, and hosts on them in this JVM or in children. Closing checks the
 * invariants.
 */
public final class Rig implements AutoCloseable {
  private final Path folder;
  private final String url;
  private final World world;
  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
  private final DataSource dataSource;
  private boolean checked = true;

  public Rig(Backend backend, Path folder) throws IOException {
    this(Files.createDirectories(folder), backend.newDatabase(folder), point -> {});
  }

  Rig(Path folder, String url, Consumer<String> aroundCalls) {
    this.folder = folder;
    this.url = url;
    this.world = new World(folder, aroundCalls);
    if (isSqlite()) {
      SQLiteDataSource sqlite = new SQLiteDataSource();
      sqlite.setUrl(url + "?busy_timeout=20000");
      dataSource = sqlite;
    } else {
      dataSource = Postgres.pool(url);
    }
  }

  public World world() {
    return world;
  }

  public Path folder() {
    return folder;
  }

  public DataSource dataSource() {
    return dataSource;
  }

  /** A host's settings. It reads models from folders alone, and has one GPU. */
  public ModelberthBuilder builder() {
    ModelberthBuilder builder =
        Modelberth.builder().home(folder).source(ModelSource.local()).limit("gpu", 1);
    return isSqlite() ? builder : builder.dataSource(dataSource);
  }

  public Modelberth open(Pipeline... pipelines) {
    ModelberthBuilder builder = builder();
    Stream.of(pipelines).forEach(builder::pipeline);
    return open(builder);
  }

  /** Opens a host that is closed with the rig, if not before. */
  public Modelberth open(ModelberthBuilder builder) {
    Modelberth berth = builder.open();
    opened.push(berth);
    return berth;
  }

  /**
   * Starts a {@link ChildHost} on this database and world. It is killed with the rig, if not
   * before.
   */
  public Process child(Class<? extends ChildHost.Script> script, Object... arguments)
      throws IOException {
    Stream<Object> all =
        Stream.concat(Stream.of(script.getName(), folder, url), Stream.of(arguments));
    Process process =
        JavaProcess.of(ChildHost.class, all.map(String::valueOf).toArray(String[]::new))
            .redirectOutput(Redirect.DISCARD)
            .start();
    opened.push(() -> process.destroyForcibly().waitFor());
    return process;
  }

  public void execute(String sql) throws SQLException {
    try (Connection connection = dataSource.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** The first column of each row. */
  public List<String> query(String sql) throws SQLException {
    try (Connection connection = dataSource.getConnection();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      List<String> column = new ArrayList<>();
      while (rows.next()) {
        column.add(rows.getString(1));
      }
      return column;
    }
  }

  public void checkInvariants() {
    Invariants.check(dataSource, world);
  }

  /** For a test that leaves a database which can't be opened. */
  public void leaveUnchecked() {
    checked = false;
  }

  @Override
  public void close() throws IOException {
    try {
      for (AutoCloseable each : opened) {
        each.close();
      }
      if (checked) {
        checkInvariants();
      }
    } catch (Exception e) {
      throw new IOException(e);
    } finally {
      if (dataSource instanceof HikariDataSource pool) {
        pool.close();
      }
    }
  }

  private boolean isSqlite() {
    return url.startsWith("jdbc:sqlite:");
  }
}
