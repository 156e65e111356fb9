package dev.modelberth.registry.internal;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;

/** The current row of a query. */
public final class Row {
  private final ResultSet results;

  Row(ResultSet results) {
    this.results = results;
  }

  /** An empty string for NULL. */
  public String text(String column) throws SQLException {
    return NulEscaping.restore(Objects.requireNonNullElse(results.getString(column), ""));
  }

  public long number(String column) throws SQLException {
    return results.getLong(column);
  }

  public int integer(String column) throws SQLException {
    return results.getInt(column);
  }

  public double real(String column) throws SQLException {
    return results.getDouble(column);
  }

  public boolean flag(String column) throws SQLException {
    return results.getInt(column) != 0;
  }

  public Instant time(String column) throws SQLException {
    return Instant.ofEpochMilli(results.getLong(column));
  }

  public byte[] bytes(String column) throws SQLException {
    return results.getBytes(column);
  }

  /** Reads a constant that was bound as an argument. */
  public <E extends Enum<E>> E constant(String column, Class<E> type) throws SQLException {
    return Enum.valueOf(type, text(column).toUpperCase(Locale.ROOT));
  }

  /** Makes a value of a row. */
  @FunctionalInterface
  public interface Reader<T> {
    T read(Row row) throws SQLException;
  }
}
