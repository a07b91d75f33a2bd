package dev.hopover.publisher;

import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.RabbitRoute;
import dev.hopover.config.Route;
import dev.hopover.names.Template;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where an undelayed copy goes on RabbitMQ.
 *
 * @param exchange empty for the default exchange
 * @param queues one for each subscriber; empty text where the route does not name it
 */
record RabbitTarget(String exchange, String routingKey, List<String> queues) {

  static RabbitTarget live(Address address) {
    RabbitRoute rabbitmq = address.route.rabbitmq();
    List<String> queues =
        address.route.subscribers().stream()
            .map(subscriber -> render(subscriber.queue(), address))
            .toList();
    return new RabbitTarget(
        render(rabbitmq.exchange(), address),
        rabbitmq.exchange() == null ? queues.get(0) : render(rabbitmq.routingKey(), address),
        queues);
  }

  static RabbitTarget shadow(Route route, OwnQueues own) {
    return new RabbitTarget(
        own.shadowExchange(route),
        "",
        route.subscribers().stream()
            .map(subscriber -> own.shadowQueue(route, subscriber.name()))
            .toList());
  }

  private static String render(@Nullable Template template, Address address) {
    return template == null ? "" : template.render(address.values);
  }
}
