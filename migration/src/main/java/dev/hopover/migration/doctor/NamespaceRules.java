package dev.hopover.migration.doctor;

import dev.hopover.Role;
import dev.hopover.config.Route;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.pulsar.common.policies.data.BacklogQuota;
import org.apache.pulsar.common.policies.data.BacklogQuota.BacklogQuotaType;
import org.apache.pulsar.common.policies.data.Policies;

/**
 * What holds in one of a route's namespaces: its policy, or else the broker's setting, or else
 * Pulsar's default.
 *
 * @param own whether it is the one for retries and dead letters
 */
record NamespaceRules(
    Route route,
    Role role,
    boolean own,
    String namespace,
    Policies policies,
    Map<String, String> broker) {
  /** The limit is in bytes or seconds. */
  record Quota(BacklogQuotaType type, long limit, String policy) {
    boolean evicts() {
      return policy.equals("consumer_backlog_eviction");
    }
  }

  Duration longestWait() {
    return own
        ? route.liveRetry().pauseAfter(Math.max(1, route.liveRetry().attempts() - 1))
        : route.maxDelay();
  }

  boolean delays() {
    return policies.delayed_delivery_policies != null
        ? policies.delayed_delivery_policies.isActive()
        : isOn("delayedDeliveryEnabled");
  }

  /** Zero for none. */
  Duration longestDelayAllowed() {
    return Duration.ofMillis(
        policies.delayed_delivery_policies != null
            ? policies.delayed_delivery_policies.getMaxDeliveryDelayInMillis()
            : number("delayedDeliveryMaxDelayInMillis", 0));
  }

  Duration earliness() {
    return "true".equals(broker.get("isDelayedDeliveryDeliverAtTimeStrict"))
        ? Duration.ZERO
        : Duration.ofMillis(
            policies.delayed_delivery_policies != null
                ? policies.delayed_delivery_policies.getTickTime()
                : number("delayedDeliveryTickTimeMillis", 1000));
  }

  /** Zero for none. */
  Duration ttl() {
    return Duration.ofSeconds(
        policies.message_ttl_in_seconds != null
            ? policies.message_ttl_in_seconds
            : number("ttlDurationDefaultInSeconds", 0));
  }

  boolean expiresSubscriptions() {
    return (policies.subscription_expiration_time_minutes != null
            ? policies.subscription_expiration_time_minutes
            : number("subscriptionExpirationTimeMinutes", 0))
        > 0;
  }

  boolean createsTopics() {
    return policies.autoTopicCreationOverride != null
        ? policies.autoTopicCreationOverride.isAllowAutoTopicCreation()
        : isOn("allowAutoTopicCreation");
  }

  boolean createsSubscriptions() {
    return policies.autoSubscriptionCreationOverride != null
        ? policies.autoSubscriptionCreationOverride.isAllowAutoSubscriptionCreation()
        : isOn("allowAutoSubscriptionCreation");
  }

  List<Quota> quotas() {
    return Stream.of(BacklogQuotaType.values())
        .map(this::quota)
        .filter(quota -> quota.limit() > 0)
        .toList();
  }

  private Quota quota(BacklogQuotaType type) {
    BacklogQuota set = policies.backlog_quota_map.get(type);
    boolean byAge = type == BacklogQuotaType.message_age;
    if (set != null) {
      return new Quota(
          type, byAge ? set.getLimitTime() : set.getLimitSize(), set.getPolicy().toString());
    }
    long bytes =
        Math.max(
            number("backlogQuotaDefaultLimitBytes", 0),
            (long) (NumberUtils.toDouble(broker.get("backlogQuotaDefaultLimitGB")) * (1 << 30)));
    return new Quota(
        type,
        byAge ? number("backlogQuotaDefaultLimitSecond", 0) : bytes,
        broker.getOrDefault("backlogQuotaDefaultRetentionPolicy", ""));
  }

  private boolean isOn(String setting) {
    return !"false".equals(broker.get(setting));
  }

  private long number(String setting, long usual) {
    return NumberUtils.toLong(broker.get(setting), usual);
  }
}
