package dev.hopover.consumer;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.HopoverException;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.brokers.Connections;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.evidence.Settlement;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Consumes a lane's queues on one connection. It looks every second for new or lost ones. */
final class RabbitSource implements Source {
  private static final Logger LOG = LoggerFactory.getLogger(RabbitSource.class);
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);
  private static final int CLOSE_MILLIS = 5000;

  private final Config config;
  private final Lane lane;
  private final String name;
  private final int workers;
  private final int prefetch;
  private final Supplier<? extends Collection<String>> liveQueues;
  private final Set<String> consumed = ConcurrentHashMap.newKeySet();
  private volatile @Nullable RabbitAcks acks;
  private Threads.@Nullable Repeating checker;
  private int tags;
  private boolean failing;

  RabbitSource(
      Config config,
      Lane lane,
      String name,
      int workers,
      int prefetch,
      Supplier<? extends Collection<String>> liveQueues) {
    this.config = config;
    this.lane = lane;
    this.name = name;
    this.workers = workers;
    this.prefetch = prefetch;
    this.liveQueues = liveQueues;
  }

  @Override
  public void start(Consumer<Delivery> sink) {
    subscribe(sink);
    checker =
        Threads.repeat(
            "queues-" + lane.route(),
            CHECK_INTERVAL,
            () -> {
              try {
                subscribe(sink);
                failing = false;
              } catch (UnreachableException e) {
                if (!failing) {
                  LOG.warn("{}; trying again every second", e.getMessage());
                }
                failing = true;
              }
            });
  }

  @Override
  public void close() {
    if (checker != null) {
      checker.close();
    }
    disconnect();
  }

  private void subscribe(Consumer<Delivery> sink) {
    try {
      RabbitAcks current = connected();
      Channel open = current.channel;
      Collection<String> queues =
          lane.role() == Role.LIVE
              ? liveQueues.get()
              : List.of(own().shadowQueue(route(), lane.subscriber()));
      if (consumed.containsAll(queues)) {
        return;
      }
      if (lane.role() == Role.SHADOW) {
        own().declareShadow(open, route());
      }
      // AMQP's prefetch is for each queue, so the route's budget is split among them.
      open.basicQos(Math.max(workers, prefetch / queues.size()));
      for (String queue : queues) {
        if (consumed.add(queue)) {
          open.basicConsume(
              queue,
              false,
              name + '-' + tags++,
              (tag, message) -> sink.accept(new RabbitDelivery(current, message)),
              tag -> consumed.remove(queue));
        }
      }
    } catch (IOException | ShutdownSignalException e) {
      throw new UnreachableException(
          e, "cannot consume %s at %s (%s)", lane, config.rabbitmq(), HopoverException.reason(e));
    }
  }

  private RabbitAcks connected() throws IOException {
    RabbitAcks open = acks;
    if (open == null || !open.channel.isOpen()) {
      disconnect();
      consumed.clear();
      open =
          new RabbitAcks(
              Connections.rabbitmq(config.rabbitmq(), name + " " + lane, socket -> {})
                  .createChannel());
      acks = open;
    }
    return open;
  }

  /** Closing the channel first makes the broker finish with the acks sent on it. */
  private void disconnect() {
    RabbitAcks last = acks;
    if (last != null) {
      try {
        last.channel.abort();
      } catch (IOException e) {
        LOG.debug("The channel did not close", e);
      }
      last.channel.getConnection().abort(CLOSE_MILLIS);
    }
  }

  private Route route() {
    return config.route(lane.route());
  }

  private OwnQueues own() {
    return new OwnQueues(config);
  }

  private record RabbitDelivery(RabbitAcks acks, com.rabbitmq.client.Delivery message)
      implements Delivery {
    @Override
    public @Nullable Stamp stamp() {
      Map<String, Object> headers = message.getProperties().getHeaders();
      return headers == null ? null : Stamp.parse(headers.get(Stamp.HEADER));
    }

    @Override
    public boolean isRevoked() {
      return !acks.channel.isOpen();
    }

    @Override
    public byte[] payload() {
      return message.getBody();
    }

    @Override
    public void settle(Settlement settlement) {
      acks.add(message.getEnvelope().getDeliveryTag(), settlement);
    }

    @Override
    public void flush() {
      try {
        acks.send();
      } catch (IOException | ShutdownSignalException e) {
        LOG.debug("The channel closed before a message was settled", e);
      }
    }
  }
}
