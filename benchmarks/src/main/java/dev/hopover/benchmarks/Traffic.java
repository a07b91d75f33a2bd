package dev.hopover.benchmarks;

import dev.hopover.Broker;
import java.util.StringJoiner;

/**
 * Made-up traffic in the stage shadow. What happens to a message follows from its number, alike in
 * Java and in SQL.
 *
 * @param lostPerMillion on Pulsar
 */
record Traffic(long messages, int customers, int publishers, int lostPerMillion) {
  static final long MICROS_APART = 200;

  private static final long MILLION = 1_000_000;
  private static final int DUPLICATES_PER_MILLION = 100;

  int customer(long number) {
    return (int) (chance(number, 1) % customers);
  }

  int receipts(long number, Broker broker) {
    return broker == Broker.PULSAR && chance(number, 2) % MILLION < lostPerMillion
        ? 0
        : chance(number, salt(broker)) % MILLION < DUPLICATES_PER_MILLION ? 2 : 1;
  }

  long lagMicros(long number, Broker broker) {
    return 1000 + chance(number, salt(broker) + 1) % 20_000;
  }

  /**
   * The same, as the tables that a team would keep: what was published, and what each broker
   * delivered.
   */
  String asParquet() {
    String customer = "'customer-' || (" + sql(1) + " % " + customers + ") AS customer";
    StringJoiner receipts = new StringJoiner(" UNION ALL ");
    for (Broker broker : Broker.values()) {
      String select =
          "SELECT '%s' AS broker, %s, range AS id, range * %d + 1000 + %s %% 20000 AS received FROM range(%d) WHERE %s"
              .formatted(
                  broker.key(),
                  customer,
                  MICROS_APART,
                  sql(salt(broker) + 1),
                  messages,
                  broker == Broker.PULSAR
                      ? sql(2) + " % " + MILLION + " >= " + lostPerMillion
                      : "true");
      receipts
          .add(select)
          .add(
              select
                  + " AND "
                  + sql(salt(broker))
                  + " % "
                  + MILLION
                  + " < "
                  + DUPLICATES_PER_MILLION);
    }
    return "COPY (SELECT %s, range AS id, range * %d AS due FROM range(%d)) TO 'published.parquet'; COPY (%s) TO 'received.parquet'"
        .formatted(customer, MICROS_APART, messages, receipts);
  }

  private static int salt(Broker broker) {
    return broker == Broker.PULSAR ? 3 : 5;
  }

  /** Small enough steps that SQL's integers do not overflow. */
  private static long chance(long number, int salt) {
    long first = (number * 7 + salt) * 48_271 % Integer.MAX_VALUE;
    return (first * first + number) % Integer.MAX_VALUE;
  }

  private static String sql(int salt) {
    String first = "((range * 7 + " + salt + ") * 48271 % 2147483647)";
    return "((" + first + " * " + first + " + range) % 2147483647)";
  }
}
