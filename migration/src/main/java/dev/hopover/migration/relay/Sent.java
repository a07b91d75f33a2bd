package dev.hopover.migration.relay;

import dev.hopover.brokers.Fault;
import dev.hopover.evidence.Position;
import org.jspecify.annotations.Nullable;

/**
 * How one attempt to store a message ended.
 *
 * @param destination the queue, topic or partition
 * @param fault null if the broker has confirmed it
 */
public record Sent(String destination, @Nullable Position position, @Nullable Fault fault) {}
