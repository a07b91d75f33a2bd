package dev.hopover.publisher;

import com.rabbitmq.client.AMQP;
import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.brokers.DelayLadder;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.Config;
import dev.hopover.config.RabbitRoute.Delays;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Decides the exchange, routing key and properties that take a copy to its queues when it is due.
 */
final class RabbitRouter {
  /** RabbitMQ also routes by these headers, which could lead a shadow copy to a live queue. */
  static final Set<String> ROUTING_HEADERS = Set.of("CC", "BCC");

  private final Role role;
  private final OwnQueues own;
  private final RabbitTopology topology;
  private final Map<Address, RabbitTarget> targets = new HashMap<>();

  RabbitRouter(Config config, Role role, RabbitTopology topology) {
    this.role = role;
    this.topology = topology;
    own = new OwnQueues(config);
  }

  void prepare(Address address) throws IOException {
    topology.ensure(address.route, target(address));
    if (!address.route.maxDelay().isZero() && address.route.delays(role) instanceof Delays.Ladder) {
      DelayLadder ladder = own.ladder(address.route, role);
      topology.ensure(ladder, ladder.steer(address.route.maxDelay().toMillis(), new HashMap<>()));
    }
  }

  Routed route(Copy copy, long now) throws IOException {
    Message message = copy.envelope.message();
    Address address = copy.envelope.address();
    RabbitTarget target = target(address);
    topology.ensure(address.route, target);

    Map<String, Object> headers = new HashMap<>(message.properties.getHeaders());
    headers.put(Stamp.HEADER, copy.stamp.encode());
    if (role == Role.SHADOW) {
      headers.keySet().removeAll(ROUTING_HEADERS);
    }
    AMQP.BasicProperties.Builder properties = message.properties.builder().headers(headers);
    String exchange = target.exchange();
    String routingKey =
        message.routingKey == null || exchange.isEmpty() ? target.routingKey() : message.routingKey;
    Delays delays = address.route.delays(role);
    long wait = copy.envelope.delayed() ? copy.envelope.dueAtMillis() - now / 1000 : 0;
    boolean mandatory = true;
    if (wait > 0) {
      topology.checkBeforeDelay(target);
      if (delays instanceof Delays.DelayQueue queue) {
        exchange = "";
        routingKey = queue.name().render(address.values);
        properties.expiration(Long.toString(wait));
      } else if (delays instanceof Delays.Header) {
        headers.put("x-delay", wait);
        // The plugin returns every message that it holds back as unroutable.
        mandatory = false;
      } else {
        DelayLadder ladder = own.ladder(address.route, role);
        int level = ladder.steer(wait, headers);
        topology.ensure(ladder, level);
        exchange = ladder.exchange(level);
      }
    }
    return new Routed(exchange, routingKey, mandatory, properties.build(), target);
  }

  private RabbitTarget target(Address address) {
    return targets.computeIfAbsent(
        address,
        unused ->
            role == Role.LIVE
                ? RabbitTarget.live(address)
                : RabbitTarget.shadow(address.route, own));
  }

  /** The arguments of one basic.publish, and where it should end up. */
  record Routed(
      String exchange,
      String routingKey,
      boolean mandatory,
      AMQP.BasicProperties properties,
      RabbitTarget target) {}
}
