package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.config.Subscriber;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Both brokers' tallies of some messages: of their publishing, and of each subscriber's share. */
final class Tallies {
  private final Sides publishing = new Sides();
  private final Map<String, Sides> subscribers = new LinkedHashMap<>();

  Tallies(List<Subscriber> expected) {
    expected.forEach(subscriber -> subscribers.put(subscriber.name(), new Sides()));
  }

  Tally publishing(Broker broker) {
    return publishing.on(broker);
  }

  Tally of(String subscriber, Broker broker) {
    return subscribers.computeIfAbsent(subscriber, unused -> new Sides()).on(broker);
  }

  Set<String> subscribers() {
    return subscribers.keySet();
  }

  Tally total(Broker broker) {
    Tally total = new Tally();
    total.merge(publishing(broker));
    subscribers.values().forEach(sides -> total.merge(sides.on(broker)));
    return total;
  }

  long count(Broker broker, Count count) {
    return publishing(broker).get(count)
        + subscribers.values().stream().mapToLong(sides -> sides.on(broker).get(count)).sum();
  }

  void merge(Tallies other) {
    for (Broker broker : Broker.values()) {
      publishing(broker).merge(other.publishing(broker));
      other.subscribers.forEach(
          (subscriber, sides) -> of(subscriber, broker).merge(sides.on(broker)));
    }
  }

  private static final class Sides {
    private final Tally rabbitmq = new Tally();
    private final Tally pulsar = new Tally();

    Tally on(Broker broker) {
      return broker == Broker.PULSAR ? pulsar : rabbitmq;
    }
  }
}
