package dev.hopover.publisher;

import dev.hopover.config.Route;
import dev.hopover.config.Subscriber;
import java.util.List;

/**
 * The subscribers that a message is for. It is decided once, so that both brokers serve the same.
 *
 * @param all the route's subscribers
 */
record Audience(List<String> names, List<String> all) {
  /** The subscribers whose bindings take the routing key, which may be none. */
  Audience narrowedTo(Address address, String routingKey) {
    Route route = address.route;
    return new Audience(
        route.subscribers().stream()
            .filter(
                subscriber ->
                    route.bindings(subscriber, address.values).stream()
                        .anyMatch(
                            binding ->
                                route.rabbitmq().exchangeType().matches(binding, routingKey)))
            .map(Subscriber::name)
            .toList(),
        all);
  }

  boolean isEveryone() {
    return names.size() == all.size();
  }

  /** Keeps, of a list with an item for each of the route's subscribers, this audience's. */
  <T> List<T> select(List<T> items) {
    return isEveryone() ? items : names.stream().map(name -> items.get(all.indexOf(name))).toList();
  }
}
