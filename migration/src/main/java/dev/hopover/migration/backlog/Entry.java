package dev.hopover.migration.backlog;

import dev.hopover.evidence.Position;

/**
 * A message, a batch, or the last chunk of a large message. Times are epoch milliseconds.
 *
 * @param chunks the number of entries that it takes up
 */
record Entry(Position position, int messages, int chunks, long publishedAt, long dueAt) {}
