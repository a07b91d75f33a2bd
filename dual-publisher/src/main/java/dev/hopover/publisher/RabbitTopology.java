package dev.hopover.publisher;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.Role;
import dev.hopover.brokers.DelayLadder;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Checks and declares destinations, on a channel of its own: an error closes the channel that it
 * happens on, which on the publishing one would cut off every customer's open confirms.
 */
final class RabbitTopology {
  private static final long RECHECK_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final Connection connection;
  private final Config config;
  private final Role role;
  private final Set<RabbitTarget> ready = ConcurrentHashMap.newKeySet();
  private final Map<RabbitTarget, Long> checkedNanos = new HashMap<>();
  private final Map<DelayLadder, Integer> levels = new HashMap<>();
  private @Nullable Channel channel;

  RabbitTopology(Connection connection, Config config, Role role) {
    this.connection = connection;
    this.config = config;
    this.role = role;
  }

  void ensure(Route route, RabbitTarget target) throws IOException {
    if (ready.contains(target)) {
      return;
    }
    if (role == Role.SHADOW) {
      new OwnQueues(config).declareShadow(channel(), route);
    } else if (route.rabbitmq().declare()) {
      declareMissing(target);
    } else if (!target.exchange().isEmpty()) {
      channel().exchangeDeclarePassive(target.exchange());
    }
    ready.add(target);
  }

  void ensure(DelayLadder ladder, int topLevel) throws IOException {
    for (int level = levels.getOrDefault(ladder, 0); level <= topLevel; level++) {
      ladder.declare(channel(), level);
      levels.put(ladder, level + 1);
    }
  }

  /**
   * A delayed message is confirmed by the queue it waits in, and vanishes if its own is missing.
   */
  void checkBeforeDelay(RabbitTarget target) throws IOException {
    Long checked = checkedNanos.get(target);
    if (checked != null && System.nanoTime() - checked < RECHECK_NANOS) {
      return;
    }
    for (String queue : target.queues()) {
      if (!queue.isEmpty() && !exists(on -> on.queueDeclarePassive(queue))) {
        forget(target);
        throw new IOException(
            "there is no queue '" + queue + "'; create it, or set rabbitmq.declare");
      }
    }
    checkedNanos.put(target, System.nanoTime());
  }

  /** Has the target looked at again before its next message. Any thread may call it. */
  void forget(RabbitTarget target) {
    ready.remove(target);
  }

  /** What exists keeps the type and arguments that its owner gave it. */
  private void declareMissing(RabbitTarget target) throws IOException {
    boolean named = !target.exchange().isEmpty();
    if (named && !exists(on -> on.exchangeDeclarePassive(target.exchange()))) {
      channel().exchangeDeclare(target.exchange(), "direct", true);
    }
    for (String queue : target.queues()) {
      if (queue.isEmpty()) {
        continue;
      }
      if (!exists(on -> on.queueDeclarePassive(queue))) {
        channel()
            .queueDeclare(
                queue,
                true,
                false,
                false,
                config.rehearsal() == null ? Map.of() : OwnQueues.sealed());
      }
      if (named) {
        channel().queueBind(queue, target.exchange(), target.routingKey());
      }
    }
  }

  private boolean exists(PassiveDeclare declare) throws IOException {
    try {
      declare.run(channel());
      return true;
    } catch (IOException e) {
      if (e.getCause() instanceof ShutdownSignalException signal
          && signal.getReason() instanceof AMQP.Channel.Close close
          && close.getReplyCode() == AMQP.NOT_FOUND) {
        return false;
      }
      throw e;
    }
  }

  private Channel channel() throws IOException {
    if (channel == null || !channel.isOpen()) {
      channel = connection.createChannel();
    }
    return channel;
  }

  private interface PassiveDeclare {
    void run(Channel on) throws IOException;
  }
}
