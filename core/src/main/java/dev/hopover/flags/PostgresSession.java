package dev.hopover.flags;

import dev.hopover.config.Database;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Properties;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.togglz.core.repository.StateRepository;
import org.togglz.core.repository.jdbc.JDBCStateRepository;

/** One connection to the flags' database, with Togglz's repository inside its transactions. */
final class PostgresSession implements AutoCloseable {
  static final String TABLE = "hopover_flags";

  final Connection connection;
  final StateRepository repository;

  /** The address may set other time limits. */
  PostgresSession(Database database, Duration patience) throws SQLException {
    Properties defaults = new Properties();
    defaults.setProperty("ApplicationName", "hopover");
    defaults.setProperty("loginTimeout", "5");
    defaults.setProperty("socketTimeout", Long.toString(patience.toSeconds()));
    defaults.setProperty("reWriteBatchedInserts", "true");
    connection = DriverManager.getConnection(database.url(), defaults);
    connection.setAutoCommit(false);
    // Togglz takes a connection for each feature and closes it, which would end the transaction.
    Connection lasting =
        proxy(
            Connection.class,
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals("close")
                    ? null
                    : method.invoke(connection, arguments);
              } catch (InvocationTargetException e) {
                throw e.getTargetException();
              }
            });
    repository =
        JDBCStateRepository.newBuilder(
                proxy(DataSource.class, (proxy, method, arguments) -> lasting))
            .tableName(TABLE)
            .createTable(false)
            .noCommit(true)
            .build();
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  boolean hasTable(String name) throws SQLException {
    try (PreparedStatement query =
        connection.prepareStatement("SELECT to_regclass(?) IS NOT NULL")) {
      query.setString(1, name);
      try (ResultSet row = query.executeQuery()) {
        return row.next() && row.getBoolean(1);
      }
    }
  }

  /** What was not committed is undone. */
  @Override
  public void close() {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LoggerFactory.getLogger(PostgresSession.class).debug("The connection did not close", e);
    }
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            PostgresSession.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
