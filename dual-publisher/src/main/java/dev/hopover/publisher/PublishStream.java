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
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One customer's messages on one route. Its lock keeps their numbers in the order of sending. */
final class PublishStream {
  final StreamId id;
  final Route route;
  private final Audience everyone;
  private final Set<String> variables = new TreeSet<>();
  private final Address plainAddress;
  private final Map<Outbox, Flow> flows = new ConcurrentHashMap<>(4);
  private long nextSequence;

  PublishStream(StreamId id, Route route) {
    this.id = id;
    this.route = route;
    List<String> subscribers = route.subscriberNames();
    everyone = new Audience(subscribers, subscribers);
    plainAddress = new Address(route, Map.of(Template.CUSTOMER, id.customer()));
    Stream.of(
            route.subscribers().stream().map(Subscriber::queue),
            route.routingKeys().stream(),
            Stream.of(
                route.topic().name(),
                route.rabbitmq().exchange(),
                route.rabbitmq().delays() instanceof Delays.DelayQueue queue ? queue.name() : null))
        .flatMap(templates -> templates)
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

  /** Refuses a message that no subscriber wants, which Pulsar would confirm and RabbitMQ not. */
  Audience audience(Address address, @Nullable String ownRoutingKey) {
    if (!route.hasBindings()) {
      return everyone;
    }
    Template template = route.rabbitmq().routingKey();
    String routingKey =
        ownRoutingKey != null
            ? ownRoutingKey
            : template == null ? "" : template.render(address.values);
    Audience audience = new Audience(route.boundTo(routingKey, address.values), everyone.all());
    if (audience.names().isEmpty()) {
      throw new BadInputException(
          "no subscriber of the route '%s' is bound to the routing key '%s'; add a binding, or change the key",
          route.name(), routingKey);
    }
    return audience;
  }

  Flow flow(Outbox outbox) {
    Flow known = flows.get(outbox);
    return known != null ? known : flows.computeIfAbsent(outbox, unused -> new Flow());
  }

  /** The caller holds this object's lock. */
  long takeSequence() {
    return nextSequence++;
  }
}
