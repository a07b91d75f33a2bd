package dev.hopover.migration.sampling;

import com.rabbitmq.http.client.domain.MessageStats;
import com.rabbitmq.http.client.domain.QueueInfo;
import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Micros;
import dev.hopover.Role;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.Config;
import dev.hopover.config.RabbitRoute.Delays;
import dev.hopover.config.Route;
import dev.hopover.evidence.Holding;
import dev.hopover.evidence.ProcessEvent.Sample;
import dev.hopover.migration.admin.RabbitManagement;
import dev.hopover.names.Template;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/** Asks the management API, since a passive declare leaves out unacked messages. */
public final class RabbitInspector implements Inspector {
  private static final Duration MARGIN = Duration.ofSeconds(2);

  private final Config config;
  private final RabbitManagement management;
  private final OwnQueues own;
  private final LongSupplier now;

  public RabbitInspector(Config config, LongSupplier now) {
    this.config = config;
    this.now = now;
    management = new RabbitManagement(config.rabbitmq());
    own = new OwnQueues(config);
  }

  @Override
  public List<Sample> sample(boolean thorough) {
    // Queues report on a timer, so a figure can be an interval old, and more on a busy broker.
    long asOf =
        now.getAsLong()
            - Micros.of(config.rabbitmq().statisticsInterval().multipliedBy(2).plus(MARGIN));
    List<QueueInfo> queues = management.queues();
    Map<String, List<String>> consumers = new HashMap<>();
    management
        .consumers()
        .forEach(
            consumer ->
                consumers
                    .computeIfAbsent(
                        consumer.getQueueDetails().getName(), queue -> new ArrayList<>())
                    .add(consumer.getConsumerTag()));
    long end = now.getAsLong();

    List<Sample> samples = new ArrayList<>();
    for (Lane lane : config.lanes(List.of(Role.values()))) {
      if (lane.broker() != Broker.RABBITMQ) {
        continue;
      }
      Route route = config.route(lane.route());
      Predicate<String> isDelayQueue = delayQueues(route, lane.role());
      Predicate<String> isDestination = destinations(route, lane).and(isDelayQueue.negate());
      List<Holding> holdings =
          queues.stream()
              .filter(queue -> isCounted(queue) && isDestination.test(queue.getName()))
              .map(
                  queue ->
                      new Holding(
                          queue.getName(),
                          queue.getTotalMessages(),
                          0,
                          dispatched(queue),
                          null,
                          List.copyOf(consumers.getOrDefault(queue.getName(), List.of()))))
              .toList();
      List<QueueInfo> delayQueues =
          queues.stream().filter(queue -> isDelayQueue.test(queue.getName())).toList();
      boolean countable =
          delayQueues.stream().allMatch(RabbitInspector::isCounted)
              && !(route.delays(lane.role()) instanceof Delays.Header);
      samples.add(
          new Sample(
              end,
              asOf,
              lane,
              countable
                  ? delayQueues.stream().mapToLong(QueueInfo::getTotalMessages).sum()
                  : Sample.UNKNOWN,
              holdings));
    }
    return samples;
  }

  private Predicate<String> destinations(Route route, Lane lane) {
    if (lane.role() == Role.SHADOW) {
      return own.shadowQueue(route, lane.subscriber())::equals;
    }
    Template queue = route.subscriber(lane.subscriber()).queue();
    return queue == null ? name -> false : queue.pattern().asMatchPredicate();
  }

  private Predicate<String> delayQueues(Route route, Role role) {
    if (route.delays(role) instanceof Delays.DelayQueue queue) {
      return queue.name().pattern().asMatchPredicate();
    }
    String prefix = own.ladder(route, role).prefix();
    return name -> name.startsWith(prefix);
  }

  /** A new queue has no figures yet, which is not the same as being empty. */
  private static boolean isCounted(QueueInfo queue) {
    return queue.getTotalMessages() >= 0;
  }

  private static long dispatched(QueueInfo queue) {
    MessageStats stats = queue.getMessageStats();
    return stats == null
        ? 0
        : stats.getBasicDeliver()
            + stats.getBasicDeliverNoAck()
            + stats.getBasicGet()
            + stats.getBasicGetNoAck();
  }
}
