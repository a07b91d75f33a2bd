package dev.hopover.migration.backlog;

import dev.hopover.migration.admin.PulsarAdministration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.pulsar.common.policies.data.SubscriptionStats;

/**
 * A subscription's statistics.
 *
 * @param dispatched the messages sent to consumers since the topic was loaded
 * @param lastAskedAt when a consumer last asked for messages, in epoch milliseconds
 * @param heldByConsumers the messages that they have not acked, where those are all that is left
 *     before the read position; otherwise {@link #UNKNOWN}
 */
record Activity(
    long entries, boolean hasConsumer, long dispatched, long lastAskedAt, long heldByConsumers) {
  static final long UNKNOWN = -1;

  private static final Set<String> TYPES_THAT_COUNT_UNACKED = Set.of("Shared", "Key_Shared");
  private static final String COMPACTOR = "__compaction";

  /** By subscription, without readers and the compactor. A topic that is gone has none. */
  static Map<String, Activity> on(PulsarAdministration pulsar, String topic) {
    Map<String, Activity> activities = new TreeMap<>();
    pulsar
        .tryCall(
            admin -> admin.topics().getStatsAsync(topic, PulsarAdministration.BACKLOG_STATISTICS))
        .ifPresent(
            stats ->
                stats
                    .getSubscriptions()
                    .forEach(
                        (name, subscription) -> {
                          if (subscription.isDurable() && !name.equals(COMPACTOR)) {
                            activities.put(name, from(subscription));
                          }
                        }));
    return activities;
  }

  static Optional<Activity> of(PulsarAdministration pulsar, Subscription subscription) {
    return Optional.ofNullable(on(pulsar, subscription.topic()).get(subscription.name()));
  }

  private static Activity from(SubscriptionStats stats) {
    boolean hasConsumer = !stats.getConsumers().isEmpty();
    boolean consumersHoldAll =
        hasConsumer
            && TYPES_THAT_COUNT_UNACKED.contains(String.valueOf(stats.getType()))
            && stats.getMsgInReplay() == 0
            && stats.getMsgDelayed() == 0
            && stats.getFilterProcessedMsgCount() == 0;
    return new Activity(
        stats.getMsgBacklog(),
        hasConsumer,
        stats.getMsgOutCounter(),
        stats.getLastConsumedFlowTimestamp(),
        consumersHoldAll ? stats.getUnackedMessages() : UNKNOWN);
  }
}
