package dev.hopover.brokers;

import com.rabbitmq.client.Channel;
import dev.hopover.Role;
import dev.hopover.Words;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.config.Subscriber;
import dev.hopover.names.Template;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The queues and exchanges that Hopover itself makes on RabbitMQ. */
public final class OwnQueues {
  private static final String NOWHERE = "hopover.nowhere";
  private static final long SHADOW_QUEUE_BYTES = 256 << 20;

  private final String prefix;

  public OwnQueues(Config config) {
    prefix = prefix(config.rehearsal());
  }

  /** How the names begin: all of a run's do, so that it shares nothing with production. */
  public static String prefix(@Nullable String rehearsal) {
    return rehearsal == null ? "hopover." : "hopover.test." + rehearsal + ".";
  }

  /** The fanout exchange that takes a route's shadow copies. */
  public String shadowExchange(Route route) {
    return stem(route, Role.SHADOW);
  }

  /** All customers share it, to spare the broker. */
  public String shadowQueue(Route route, String subscriber) {
    return stem(route, Role.SHADOW) + '.' + subscriber;
  }

  public DelayLadder ladder(Route route, Role role) {
    Template live = route.rabbitmq().exchange();
    String target =
        role == Role.SHADOW ? shadowExchange(route) : live == null ? "" : live.toString();
    return new DelayLadder(stem(route, role) + "/delay.", target, role);
  }

  public void declareShadow(Channel channel, Route route) throws IOException {
    Map<String, Object> arguments = new HashMap<>(sealed());
    arguments.putAll(bounded(SHADOW_QUEUE_BYTES));
    arguments.put("x-message-ttl", Route.SHADOW_AGE.toMillis());
    // Without the argument, a policy could pass on what finds no queue here.
    channel.exchangeDeclare(
        shadowExchange(route), "fanout", true, false, Map.of("alternate-exchange", NOWHERE));
    for (Subscriber subscriber : route.subscribers()) {
      String queue = shadowQueue(route, subscriber.name());
      channel.queueDeclare(queue, true, false, false, arguments);
      channel.queueBind(queue, shadowExchange(route), "");
    }
  }

  /**
   * Arguments for a queue whose messages must never reach production. A catch-all policy's
   * dead-letter exchange is only overruled by both of these together.
   */
  public static Map<String, Object> sealed() {
    return Map.of("x-dead-letter-exchange", "", "x-dead-letter-routing-key", NOWHERE);
  }

  /** Kept on disk and refusing what does not fit, so that the publisher can count it as shed. */
  static Map<String, Object> bounded(long bytes) {
    return Map.of(
        "x-queue-type",
        "classic",
        "x-queue-mode",
        "lazy",
        "x-max-length-bytes",
        bytes,
        "x-overflow",
        "reject-publish");
  }

  private String stem(Route route, Role role) {
    return prefix + Words.of(role) + '.' + route.name();
  }
}
