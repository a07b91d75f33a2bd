package dev.hopover.evidence;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One subscriber's share of one queue or topic, as the broker reports it.
 *
 * @param backlog not yet acked: messages on RabbitMQ, entries on Pulsar
 * @param delayed the part of the backlog that Pulsar knows is not due
 * @param dispatched a running count of what went to consumers
 * @param cursor null on RabbitMQ, or if not asked for
 * @param consumers their broker-side names
 */
public record Holding(
    String destination,
    long backlog,
    long delayed,
    long dispatched,
    @Nullable Cursor cursor,
    List<String> consumers) {

  /**
   * Where a Pulsar subscription stands.
   *
   * @param acked everything up to it counts as acked
   * @param openLedger the ledger being written. Loading a topic opens a new one, and resets its
   *     counts.
   */
  public record Cursor(Position acked, long openLedger) {}
}
