package dev.hopover.migration.sampling;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.evidence.Holding;
import dev.hopover.evidence.Position;
import dev.hopover.evidence.ProcessEvent.Sample;
import dev.hopover.migration.admin.PulsarAdministration;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.pulsar.client.admin.GetStatsOptions;
import org.apache.pulsar.common.policies.data.ConsumerStats;
import org.apache.pulsar.common.policies.data.PersistentTopicInternalStats;
import org.apache.pulsar.common.policies.data.SubscriptionStats;
import org.apache.pulsar.common.policies.data.TopicStats;
import org.jspecify.annotations.Nullable;

/** Asks topic by topic: the bulk statistics are stale, and leave out topics that are not loaded. */
final class PulsarInspector implements Inspector {
  private static final GetStatsOptions OPTIONS =
      GetStatsOptions.builder()
          .getPreciseBacklog(true)
          .subscriptionBacklogSize(false)
          .excludePublishers(true)
          .build();

  private final Config config;
  private final PulsarAdministration pulsar;
  private final LongSupplier now;

  PulsarInspector(Config config, PulsarAdministration pulsar, LongSupplier now) {
    this.config = config;
    this.pulsar = pulsar;
    this.now = now;
  }

  @Override
  public List<Sample> sample(boolean thorough) {
    List<Sample> samples = new ArrayList<>();
    config.routes().forEach(route -> samples.addAll(sample(route, thorough)));
    return samples;
  }

  /** All of a route's samples share one time, so that a chart can add them up. */
  private List<Sample> sample(Route route, boolean thorough) {
    long start = now.getAsLong();
    List<String> topics =
        Stream.of(Role.values()).flatMap(role -> pulsar.topics(route, role).stream()).toList();
    // Cursors come first, so that the statistics show whoever moved them.
    Map<String, PersistentTopicInternalStats> cursors =
        pulsar.callEach(
            thorough ? topics : List.of(),
            (admin, topic) -> admin.topics().getInternalStatsAsync(topic));
    Map<String, TopicStats> statistics =
        pulsar.callEach(topics, (admin, topic) -> admin.topics().getStatsAsync(topic, OPTIONS));
    long end = now.getAsLong();
    List<Sample> samples = new ArrayList<>();
    for (Lane lane : route.lanes(Broker.PULSAR, List.of(Role.values()))) {
      Predicate<String> isInLane = route.topic().matcher(lane.role());
      String subscription = route.subscriber(lane.subscriber()).subscription();
      List<Holding> holdings = new ArrayList<>();
      statistics.forEach(
          (topic, stats) -> {
            SubscriptionStats held = stats.getSubscriptions().get(subscription);
            if (held != null && isInLane.test(topic)) {
              holdings.add(
                  new Holding(
                      topic,
                      held.getMsgBacklog(),
                      held.getMsgDelayed(),
                      held.getMsgOutCounter(),
                      cursor(cursors.get(topic), subscription),
                      held.getConsumers().stream()
                          .map(ConsumerStats::getConsumerName)
                          .map(String::valueOf)
                          .toList()));
            }
          });
      samples.add(new Sample(end, start, lane, 0, holdings));
    }
    return samples;
  }

  private static Holding.@Nullable Cursor cursor(
      @Nullable PersistentTopicInternalStats stats, String subscription) {
    var cursor = stats == null ? null : stats.cursors.get(URLEncoder.encode(subscription, UTF_8));
    if (stats == null || cursor == null || stats.ledgers.isEmpty()) {
      return null;
    }
    String[] position = cursor.markDeletePosition.split(":", 2);
    return new Holding.Cursor(
        new Position(Long.parseLong(position[0]), Long.parseLong(position[1])),
        stats.ledgers.get(stats.ledgers.size() - 1).ledgerId);
  }
}
