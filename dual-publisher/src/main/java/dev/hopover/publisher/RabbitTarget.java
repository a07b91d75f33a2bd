package dev.hopover.publisher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.BadInputException;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.Route;
import dev.hopover.names.Template;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where an undelayed copy goes on RabbitMQ.
 *
 * @param exchange empty for the default exchange
 * @param queues one for each subscriber; empty text where the route does not name it
 * @param bindings for each subscriber, the keys by which Hopover would bind its live queue
 */
record RabbitTarget(
    String exchange, String routingKey, List<String> queues, List<List<String>> bindings) {
  private static final int MAX_NAME_BYTES = 255;

  static RabbitTarget live(Address address) {
    Route route = address.route;
    List<String> queues =
        route.subscribers().stream()
            .map(subscriber -> render(subscriber.queue(), address))
            .toList();
    if (route.rabbitmq().exchange() == null) {
      return new RabbitTarget("", queues.get(0), queues, List.of(List.of()));
    }
    String routingKey = render(route.rabbitmq().routingKey(), address);
    return new RabbitTarget(
        render(route.rabbitmq().exchange(), address),
        routingKey,
        queues,
        route.subscribers().stream()
            .map(
                subscriber ->
                    route.hasBindings()
                        ? subscriber.bindings().stream().map(key -> render(key, address)).toList()
                        : List.of(routingKey))
            .toList());
  }

  static RabbitTarget shadow(Route route, OwnQueues own) {
    return new RabbitTarget(
        own.shadowExchange(route),
        "",
        route.subscribers().stream()
            .map(subscriber -> own.shadowQueue(route, subscriber.name()))
            .toList(),
        List.of());
  }

  private static String render(@Nullable Template template, Address address) {
    String name = template == null ? "" : template.render(address.values);
    // The client would throw halfway through a declare, and hang on the channel's next one.
    if (name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
      throw new BadInputException(
          "'%s' gives a name of more than the %d bytes that AMQP allows", template, MAX_NAME_BYTES);
    }
    return name;
  }
}
