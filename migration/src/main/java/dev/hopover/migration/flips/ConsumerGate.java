package dev.hopover.migration.flips;

import dev.hopover.HopoverException;
import dev.hopover.Role;
import dev.hopover.config.Subscriber;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.names.Template;
import dev.hopover.names.TopicTemplate;
import dev.hopover.reports.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.common.policies.data.SubscriptionStats;
import org.apache.pulsar.common.policies.data.TopicStats;

/**
 * Wants a consumer on the customer's live topics for every subscriber. A customer who has never
 * been live has no topic, so the gate creates it and gives pattern subscriptions a moment to find
 * it.
 */
final class ConsumerGate {
  private static final Duration DISCOVERY = Duration.ofSeconds(5);
  private static final Duration POLL = Duration.ofMillis(200);
  private static final String NAME = "live Pulsar consumer";
  private static final String THRESHOLD = "at least 1 for every subscriber";

  /** Stands for the variables that only a message can supply. */
  private static final String PROBE = "hopover-probe";

  private final PulsarAdministration pulsar;

  ConsumerGate(PulsarAdministration pulsar) {
    this.pulsar = pulsar;
  }

  static String unchecked(HopoverException failure) {
    return Gate.objection(NAME, THRESHOLD, "no answer (" + failure.getMessage() + ")");
  }

  /** Has an entry for each move that may not go ahead. */
  Map<Move, String> objections(List<Move> moves) throws InterruptedException {
    Map<String, List<String>> existing = new HashMap<>();
    Map<Move, List<String>> topics = new LinkedHashMap<>();
    List<Move> created = new ArrayList<>();
    for (Move move : moves) {
      List<String> all =
          existing.computeIfAbsent(
              move.route().name(), name -> pulsar.topics(move.route(), Role.LIVE));
      topics.put(move, topicsOf(move, all));
      if (topicsOf(move, all).isEmpty()) {
        create(move);
        created.add(move);
      }
    }
    existing.clear();
    for (Move move : created) {
      topics.put(
          move,
          topicsOf(
              move,
              existing.computeIfAbsent(
                  move.route().name(), name -> pulsar.topics(move.route(), Role.LIVE))));
    }
    long start = System.nanoTime();
    Map<Move, String> objections = check(topics);
    while (!Collections.disjoint(objections.keySet(), created)
        && System.nanoTime() - start < DISCOVERY.toNanos()) {
      Thread.sleep(POLL.toMillis());
      topics.keySet().retainAll(objections.keySet());
      objections = check(topics);
    }
    return objections;
  }

  private static List<String> topicsOf(Move move, List<String> all) {
    return all.stream().filter(move.route().topic().matcher(Role.LIVE, move.customer())).toList();
  }

  private void create(Move move) {
    TopicTemplate template = move.route().topic();
    Map<String, String> values = new HashMap<>();
    template.name().variables().forEach(variable -> values.put(variable, PROBE));
    values.put(Template.CUSTOMER, move.customer());
    for (Subscriber subscriber : move.route().subscribers()) {
      pulsar.tryCall(
          admin ->
              admin
                  .topics()
                  .createSubscriptionAsync(
                      template.render(Role.LIVE, values),
                      subscriber.subscription(),
                      MessageId.earliest));
    }
  }

  private Map<Move, String> check(Map<Move, List<String>> topics) {
    Map<String, TopicStats> statistics =
        pulsar.callEach(
            topics.values().stream().flatMap(List::stream).distinct().toList(),
            (admin, topic) -> admin.topics().getStatsAsync(topic));
    Map<Move, String> objections = new HashMap<>();
    topics.forEach(
        (move, names) -> {
          if (names.isEmpty()) {
            objections.put(
                move,
                Gate.objection(
                    NAME,
                    THRESHOLD,
                    "0 (no topic could be made in "
                        + move.route().topic().namespace()
                        + "; create that namespace)"));
          }
          for (String topic : names) {
            for (Subscriber subscriber : move.route().subscribers()) {
              TopicStats stats = statistics.get(topic);
              SubscriptionStats subscription =
                  stats == null ? null : stats.getSubscriptions().get(subscriber.subscription());
              if (subscription == null || subscription.getConsumers().isEmpty()) {
                objections.putIfAbsent(
                    move,
                    Gate.objection(
                        NAME,
                        THRESHOLD,
                        "0 for '%s' on %s".formatted(subscriber.subscription(), topic)));
              }
            }
          }
        });
    return objections;
  }
}
