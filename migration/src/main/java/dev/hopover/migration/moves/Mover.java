package dev.hopover.migration.moves;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.BadInputException;
import dev.hopover.Broker;
import dev.hopover.HopoverException;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.Words;
import dev.hopover.brokers.ConfirmedChannel;
import dev.hopover.brokers.Connections;
import dev.hopover.brokers.Declarer;
import dev.hopover.brokers.Fault;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.evidence.ConsumerName;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.admin.Release;
import dev.hopover.migration.relay.Parcel;
import dev.hopover.migration.relay.PulsarInlet;
import dev.hopover.migration.relay.PulsarInlet.Mode;
import dev.hopover.migration.relay.PulsarParcel;
import dev.hopover.migration.relay.RabbitInlet;
import dev.hopover.migration.relay.RabbitParcel;
import dev.hopover.migration.relay.Relay;
import dev.hopover.migration.topology.Topology.QueueSpec;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.SubscriptionType;
import org.apache.pulsar.common.policies.data.SubscriptionStats;
import org.jspecify.annotations.Nullable;

/**
 * Goes through one queue or subscription at a time, and moves the messages that it is told to. In a
 * dry run it only counts them.
 */
final class Mover implements AutoCloseable {
  private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(1);
  private static final CompletableFuture<Boolean> KEEP = CompletableFuture.completedFuture(false);
  private static final long MANY_RETURNS = 1_000_000;

  final Tally tally = new Tally();
  final PulsarAdministration pulsar;

  private final Config config;
  private final @Nullable Courier courier;
  private final Relay relay;
  private final String name;
  private final Threads.Repeating ticker;
  private @Nullable Connection connection;
  private @Nullable Declarer declarer;
  private @Nullable PulsarClient client;
  private volatile String source = "";

  /** Says what is to become of a message. */
  interface Sorter<P> {
    /**
     * Null for one that was not asked for.
     *
     * @throws BadInputException with the reason why it has to stay
     */
    @Nullable Consignment sort(P parcel);
  }

  Mover(Config config, MoveOptions options, Consumer<String> progress) {
    this.config = config;
    pulsar = new PulsarAdministration(config.pulsar());
    Courier opened = options.dryRun() ? null : new Courier(config);
    courier = opened;
    name = ConsumerName.ofRelay(opened == null ? 0 : opened.journal.id());
    relay = new Relay(options.rate(), opened == null ? () -> {} : opened.journal::flushBriefly);
    ticker =
        Threads.repeat(
            "progress",
            PROGRESS_INTERVAL,
            () ->
                progress.accept(
                    Words.printable(
                        "%s messages %s%s"
                            .formatted(
                                Words.number(tally.moved()),
                                options.dryRun() ? "found" : "moved",
                                source.isEmpty() ? "" : "; now at " + source))));
  }

  /** The messages that no consumer has in hand. */
  long ready(String queue) {
    try {
      if (declarer == null) {
        declarer = new Declarer(connection());
      }
      return declarer.hasQueue(queue) ? declarer.channel().messageCount(queue) : 0;
    } catch (IOException | ShutdownSignalException e) {
      throw failure(queue, e);
    }
  }

  /** For a subscriber's own queue, all of which is asked for. A dry run leaves it untouched. */
  void empty(Route route, QueueSpec queue, Sorter<RabbitParcel> sorter)
      throws InterruptedException {
    if (refusesForItsLimit(route, queue)) {
      return;
    }
    if (courier != null) {
      courier.attach(route, Broker.RABBITMQ);
      consume(route, queue, true, sorter, parcel -> Long.MAX_VALUE);
    } else if (ready(queue.name()) > 0) {
      tally.moved(route, queue.name(), ready(queue.name()), false);
    }
  }

  /** For a queue of which some may have to be given back, at the latest at the given time. */
  void sift(
      Route route,
      QueueSpec queue,
      Sorter<RabbitParcel> sorter,
      ToLongFunction<RabbitParcel> giveBackAt)
      throws InterruptedException {
    if (!refusesForItsLimit(route, queue)) {
      consume(route, queue, false, sorter, giveBackAt);
    }
  }

  /** For one partition. With a null type it has the subscription to itself. */
  void sift(
      Route route,
      String topic,
      String subscription,
      @Nullable SubscriptionType type,
      Predicate<PulsarParcel> wanted,
      Sorter<PulsarParcel> sorter)
      throws InterruptedException {
    if (client == null) {
      client = Connections.pulsar(config.pulsar());
    }
    if (courier != null && type != null) {
      courier.attach(route, Broker.PULSAR);
    }
    PulsarInlet.Access access =
        new PulsarInlet.Access(
            topic,
            subscription,
            courier == null ? Mode.LOOK : type == null ? Mode.ALONE : Mode.BESIDE_OTHERS,
            requireNonNullElse(type, SubscriptionType.Exclusive),
            name);
    source = topic + " (" + subscription + ")";
    try (PulsarInlet inlet = new PulsarInlet(client, pulsar, access, wanted)) {
      relay.run(inlet, carrier(route, Broker.PULSAR, type != null, sorter));
    } catch (BadInputException e) {
      tally.refuse(route, source, null, String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw failure(source, e);
    }
  }

  /** Names a subscription that still has more than its consumers have in hand. */
  void refuseTheRest(Route route, String topic, String subscription) {
    String place = topic + " (" + subscription + ")";
    if (courier != null && !tally.hasRefused(route, place)) {
      pulsar
          .tryCall(
              admin -> admin.topics().getStatsAsync(topic, PulsarAdministration.BACKLOG_STATISTICS))
          .map(statistics -> statistics.getSubscriptions().get(subscription))
          .filter(left -> left.getMsgBacklog() > left.getUnackedMessages())
          .ifPresent(
              left ->
                  tally.refuse(
                      route,
                      place,
                      null,
                      "Pulsar keeps some of its messages for the running consumers, or they are still coming; let those finish, or stop them and drain again"));
    }
  }

  /** Of the topics, those on which the subscription has a backlog. */
  List<String> withBacklog(List<String> topics, String subscription) {
    List<String> waiting = new ArrayList<>();
    pulsar
        .callEach(
            topics,
            (admin, topic) ->
                admin.topics().getStatsAsync(topic, PulsarAdministration.BACKLOG_STATISTICS))
        .forEach(
            (topic, statistics) ->
                Optional.ofNullable(statistics.getSubscriptions().get(subscription))
                    .map(SubscriptionStats::getMsgBacklog)
                    .filter(entries -> entries > 0)
                    .ifPresent(entries -> waiting.add(topic)));
    return waiting;
  }

  @Override
  public void close() {
    ticker.close();
    if (connection != null) {
      connection.abort((int) PROGRESS_INTERVAL.multipliedBy(5).toMillis());
    }
    if (client != null) {
      Connections.close(client);
    }
    if (courier != null) {
      courier.close();
    }
    pulsar.close();
  }

  /** Whatever is fetched and not moved, as when the target fails, uses up one of its deliveries. */
  private boolean refusesForItsLimit(Route route, QueueSpec queue) {
    if (!queue.type().equals("quorum")) {
      return false;
    }
    long limit =
        queue
            .settings()
            .number("delivery-limit")
            .orElse(
                !queue.settings().has("delivery-limit")
                        && Release.of(connection()).isAtLeast(4, 0, 0)
                    ? 20
                    : MANY_RETURNS);
    if (limit < MANY_RETURNS && ready(queue.name()) > 0) {
      tally.refuse(
          route,
          queue.name(),
          ready(queue.name()),
          "a move that fails would count towards its delivery limit of "
              + limit
              + ", past which RabbitMQ drops a message; lift the limit, or let its consumers finish");
    }
    return limit < MANY_RETURNS;
  }

  private void consume(
      Route route,
      QueueSpec queue,
      boolean live,
      Sorter<RabbitParcel> sorter,
      ToLongFunction<RabbitParcel> giveBackAt)
      throws InterruptedException {
    source = queue.name();
    if (ready(source) == 0) {
      return;
    }
    if (queue.temporary() || queue.type().equals("stream")) {
      tally.refuse(
          route,
          source,
          null,
          queue.temporary()
              ? "it would be deleted when its consumer leaves"
              : "it is a stream, from which nothing can be taken");
      return;
    }
    try (RabbitInlet inlet = RabbitInlet.scan(connection(), source, name, giveBackAt)) {
      relay.run(inlet, carrier(route, Broker.RABBITMQ, live, sorter));
    } catch (BadInputException e) {
      tally.refuse(route, source, null, String.valueOf(e.getMessage()));
    } catch (IOException | ShutdownSignalException e) {
      if (!(ConfirmedChannel.isRefusal(e.getCause())
          && HopoverException.reason(e).contains("ACCESS_REFUSED"))) {
        throw failure(source, e);
      }
      tally.refuse(
          route,
          source,
          null,
          "RabbitMQ admits no consumer: it has an exclusive one, or the login may not read it");
    }
  }

  private <P extends Parcel> Relay.Carrier<P> carrier(
      Route route, Broker from, boolean live, Sorter<P> sorter) {
    String place = source;
    return parcel -> {
      try {
        Consignment consignment = sorter.sort(parcel);
        if (consignment == null || consignment.subscribers().isEmpty()) {
          return CompletableFuture.completedFuture(consignment != null && courier != null);
        }
        Courier.check(route, consignment);
        boolean delayed = consignment.dueAt() > System.currentTimeMillis();
        if (courier == null) {
          tally.moved(route, place, 1, delayed);
          return KEEP;
        }
        return courier
            .deliver(route, from, live, consignment, parcel.payload())
            .thenApply(fault -> ended(route, place, consignment.to(), delayed, fault.orElse(null)));
      } catch (BadInputException e) {
        tally.refuse(route, place, 1L, String.valueOf(e.getMessage()));
        return KEEP;
      }
    };
  }

  private boolean ended(
      Route route, String place, Broker to, boolean delayed, @Nullable Fault fault) {
    if (fault == null) {
      tally.moved(route, place, 1, delayed);
    } else if (fault.cause().equals(Fault.UNFIT)) {
      tally.refuse(route, place, 1L, to + " does not take them: they are " + fault.cause());
    } else {
      throw new UnreachableException(
          fault.exception(),
          "%s did not confirm a message from %s (%s: %s); nothing is lost, so run it again once that is fixed",
          to,
          place,
          fault.cause(),
          fault.explanation());
    }
    return fault == null;
  }

  private Connection connection() {
    if (connection == null) {
      connection = Connections.rabbitmq(config.rabbitmq(), name, socket -> {});
    }
    return connection;
  }

  private static UnreachableException failure(String place, Exception cause) {
    return new UnreachableException(
        cause,
        "cannot go on with %s (%s); nothing is lost, so run it again once that is fixed",
        place,
        HopoverException.reason(cause));
  }
}
