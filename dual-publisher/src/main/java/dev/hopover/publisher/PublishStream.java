package dev.hopover.publisher;

import dev.hopover.BadInputException;
import dev.hopover.StreamId;
import dev.hopover.config.RabbitRoute.Delays;
import dev.hopover.config.Route;
import dev.hopover.config.Subscriber;
import dev.hopover.names.Template;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** One customer's messages on one route. Its lock keeps their numbers in the order of sending. */
final class PublishStream {
  final StreamId id;
  final Route route;
  final List<String> subscribers;
  private final Set<String> variables = new TreeSet<>();
  private final Address plainAddress;
  private long nextSequence;

  PublishStream(StreamId id, Route route) {
    this.id = id;
    this.route = route;
    subscribers = route.subscribers().stream().map(Subscriber::name).toList();
    plainAddress = new Address(route, Map.of(Template.CUSTOMER, id.customer()));
    Stream.concat(
            route.subscribers().stream().map(Subscriber::queue),
            Stream.of(
                route.topic().name(),
                route.rabbitmq().exchange(),
                route.rabbitmq().routingKey(),
                route.rabbitmq().delays() instanceof Delays.DelayQueue queue ? queue.name() : null))
        .filter(Objects::nonNull)
        .forEach(template -> variables.addAll(template.variables()));
    variables.remove(Template.CUSTOMER);
  }

  /** Asks for both brokers' variables at every stage, so that no flip makes a good message bad. */
  Address address(Map<String, String> supplied) {
    if (variables.isEmpty()) {
      return plainAddress;
    }
    Map<String, String> values = new HashMap<>(plainAddress.values);
    for (String variable : variables) {
      String value = supplied.getOrDefault(variable, "");
      if (value.isEmpty()) {
        throw new BadInputException(
            "the route '%s' needs the message to supply the variable '%s'", route.name(), variable);
      }
      values.put(variable, value);
    }
    return new Address(route, values);
  }

  /** The caller holds this object's lock. */
  long takeSequence() {
    return nextSequence++;
  }
}
