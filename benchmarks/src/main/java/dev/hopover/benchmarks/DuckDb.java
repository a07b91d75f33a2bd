package dev.hopover.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.StringJoiner;

/** Runs the SQL in a file, and prints the rows of its last statement. */
public final class DuckDb {
  /** Loss, duplicates and lag percentiles for each customer and broker. */
  static final String REPORT =
      """
      SELECT p.customer, b.broker, count(*) FILTER (r.id IS NULL) AS lost, coalesce(sum(r.receipts - 1), 0) AS duplicates,
             quantile_disc(r.received - p.due, [0.5, 0.99, 0.999, 1]) AS lag
      FROM 'published.parquet' p CROSS JOIN (VALUES ('rabbitmq'), ('pulsar')) b(broker)
      LEFT JOIN (SELECT broker, id, count(*) AS receipts, min(received) AS received FROM 'received.parquet' GROUP BY ALL) r
        ON r.broker = b.broker AND r.id = p.id
      GROUP BY ALL""";

  private DuckDb() {}

  public static void main(String[] arguments) throws IOException, SQLException {
    try (Connection duckdb = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = duckdb.createStatement()) {
      if (statement.execute(Files.readString(Path.of(arguments[0])))) {
        try (ResultSet rows = statement.getResultSet()) {
          while (rows.next()) {
            StringJoiner row = new StringJoiner(" ");
            for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
              row.add(rows.getString(column));
            }
            System.out.println(row);
          }
        }
      }
    }
  }
}
