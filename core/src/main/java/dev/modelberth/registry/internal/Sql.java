package dev.modelberth.registry.internal;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/**
 * Statements on one connection. An argument is a string, a number, bytes, a boolean (stored as 0 or
 * 1), an instant (milliseconds) or an enum constant (its name in lower case). See {@link
 * Dialect#render} for what a statement may leave to the dialect.
 */
public final class Sql {
  private static final int FETCH_SIZE = 10_000;

  private final Connection connection;
  private final Dialect dialect;

  Sql(Connection connection, Dialect dialect) {
    this.connection = connection;
    this.dialect = dialect;
  }

  public Dialect dialect() {
    return dialect;
  }

  /** Returns the number of rows changed. */
  public int update(String sql, Object... arguments) throws SQLException {
    try (PreparedStatement statement = prepare(sql)) {
      bind(statement, arguments);
      return statement.executeUpdate();
    }
  }

  /** Runs one statement for each item. */
  public <T> void batch(String sql, Collection<T> items, Function<T, List<?>> arguments)
      throws SQLException {
    if (items.isEmpty()) {
      return;
    }
    try (PreparedStatement statement = prepare(sql)) {
      for (T item : items) {
        bind(statement, arguments.apply(item).toArray());
        statement.addBatch();
      }
      statement.executeBatch();
    }
  }

  public <T> List<T> list(String sql, Row.Reader<T> reader, Object... arguments)
      throws SQLException {
    List<T> rows = new ArrayList<>();
    each(sql, row -> rows.add(reader.read(row)), arguments);
    return rows;
  }

  public <T> Optional<T> first(String sql, Row.Reader<T> reader, Object... arguments)
      throws SQLException {
    return list(sql, reader, arguments).stream().findFirst();
  }

  /** Hands over the rows one by one, and keeps none. */
  public void each(String sql, Visitor visitor, Object... arguments) throws SQLException {
    try (PreparedStatement statement = prepare(sql)) {
      bind(statement, arguments);
      statement.setFetchSize(FETCH_SIZE);
      try (ResultSet results = statement.executeQuery()) {
        Row row = new Row(results);
        while (results.next()) {
          visitor.visit(row);
        }
      }
    }
  }

  /** Runs a statement that has no arguments, and ignores what it returns. */
  public void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(dialect.render(sql));
    }
  }

  /** {@code ?, ?, ?} for a list of that size. */
  public static String placeholders(int count) {
    return String.join(", ", Collections.nCopies(count, "?"));
  }

  private PreparedStatement prepare(String sql) throws SQLException {
    return connection.prepareStatement(dialect.render(sql));
  }

  private static void bind(PreparedStatement statement, Object[] arguments) throws SQLException {
    for (int i = 0; i < arguments.length; i++) {
      statement.setObject(i + 1, stored(arguments[i]));
    }
  }

  private static Object stored(Object argument) {
    if (argument instanceof String text) {
      return NulEscaping.escape(text);
    } else if (argument instanceof Boolean flag) {
      return flag ? 1 : 0;
    } else if (argument instanceof Instant time) {
      return time.toEpochMilli();
    } else if (argument instanceof Enum<?> constant) {
      return constant.name().toLowerCase(Locale.ROOT);
    }
    return argument;
  }

  /** Looks at a row. */
  @FunctionalInterface
  public interface Visitor {
    void visit(Row row) throws SQLException;
  }
}
