package dev.modelberth.registry.internal;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Where connections come from, and go back to. */
interface Connections extends AutoCloseable {
  Connection take() throws SQLException;

  /** Takes a connection back. One that is not reusable may be broken or in a transaction. */
  void giveBack(Connection connection, boolean reusable) throws SQLException;

  @Override
  void close();

  /** A host's data source, which does its own pooling and is never closed here. */
  static Connections of(DataSource source) {
    return new Connections() {
      @Override
      public Connection take() throws SQLException {
        return source.getConnection();
      }

      @Override
      public void giveBack(Connection connection, boolean reusable) throws SQLException {
        connection.close();
      }

      @Override
      public void close() {}
    };
  }
}
