package dev.hopover.config;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a route's topics are made and read.
 *
 * @param partitions of each topic; 0 leaves that to the namespace
 * @param ttl after which Pulsar drops a copy that is not acked, counted from its publishing
 * @param retention for which Pulsar keeps a live copy that is acked
 * @param batchIndexAck whether the broker learns of each ack within a batch
 */
public record PulsarRoute(
    int partitions, @Nullable Duration ttl, @Nullable Duration retention, boolean batchIndexAck) {
  static final PulsarRoute DEFAULT = new PulsarRoute(0, null, null, true);
}
