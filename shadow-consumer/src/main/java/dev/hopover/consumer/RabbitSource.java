package dev.hopover.consumer;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.Broker;
import dev.hopover.Complaint;
import dev.hopover.HopoverException;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.brokers.Connections;
import dev.hopover.brokers.OwnQueues;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Consumes a lane's queues on one connection. It looks every second for new or lost ones. */
final class RabbitSource implements Source {
  private static final Logger LOG = LoggerFactory.getLogger(RabbitSource.class);
  private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);
  private static final int CLOSE_MILLIS = 5000;

  private final LaneSetup setup;
  private final Lane lane;
  private final OwnQueues own;
  private final RabbitRequeuer requeuer;
  private final Outages outages;
  private final Complaint complaint = new Complaint(RabbitSource.class);
  private final Set<String> consumed = ConcurrentHashMap.newKeySet();
  private volatile @Nullable RabbitAcks acks;
  private Threads.@Nullable Repeating checker;
  private int tags;

  RabbitSource(LaneSetup setup) {
    this.setup = setup;
    lane = setup.lane();
    own = new OwnQueues(setup.config());
    requeuer = new RabbitRequeuer(setup);
    outages = new Outages(setup.journal(), Broker.RABBITMQ);
  }

  @Override
  public void start(Sink sink) {
    subscribe(sink);
    checker =
        Threads.repeat(
            "queues-" + lane.route(),
            CHECK_INTERVAL,
            () -> complaint.ifUnreachable(() -> subscribe(sink)));
  }

  @Override
  public void close() {
    if (checker != null) {
      checker.close();
    }
    disconnect();
    requeuer.close();
  }

  private void subscribe(Sink sink) {
    try {
      RabbitAcks current = connected();
      Channel open = current.channel;
      Collection<String> queues =
          lane.role() == Role.LIVE
              ? setup.places().get()
              : List.of(own.shadowQueue(setup.route(), lane.subscriber()));
      if (consumed.containsAll(queues)) {
        return;
      }
      if (lane.role() == Role.SHADOW) {
        own.declareShadow(open, setup.route());
      }
      // AMQP's prefetch is for each queue, so the route's budget is split among them.
      open.basicQos(Math.max(setup.workers(), setup.budget() / queues.size()));
      for (String queue : queues) {
        if (consumed.add(queue)) {
          open.basicConsume(
              queue,
              false,
              setup.consumerName() + '-' + tags++,
              (tag, message) -> sink.accept(new RabbitDelivery(current, requeuer, queue, message)),
              tag -> consumed.remove(queue));
        }
      }
      outages.ended();
    } catch (IOException | ShutdownSignalException e) {
      throw new UnreachableException(
          e,
          "cannot consume %s at %s (%s)",
          lane,
          setup.config().rabbitmq(),
          HopoverException.reason(e));
    }
  }

  private RabbitAcks connected() throws IOException {
    RabbitAcks open = acks;
    if (open == null || !open.channel.isOpen()) {
      disconnect();
      consumed.clear();
      Connection connection =
          Connections.rabbitmq(
              setup.config().rabbitmq(), setup.consumerName() + " " + lane, socket -> {});
      connection.addShutdownListener(
          cause -> {
            if (!cause.isInitiatedByApplication()) {
              outages.began(setup.journal().now());
            }
          });
      open = new RabbitAcks(connection.createChannel());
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
}
