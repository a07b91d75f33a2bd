package dev.hopover.migration.backlog;

import dev.hopover.evidence.Position;

/**
 * A message, a batch, or the last chunk of a large message. Times are epoch milliseconds.
 *
 * @param chunks the number of entries that it takes up
 * @param deliverAt 0 unless it is delayed
 */
record Entry(Position position, int messages, int chunks, long publishedAt, long deliverAt) {

  /** At least 1: the publisher's clock may be ahead, which makes no message wait. */
  long millisDue(long now) {
    return Math.max(1, now - Math.max(publishedAt, deliverAt));
  }
}
