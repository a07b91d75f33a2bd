package dev.hopover.brokers;

import dev.hopover.Role;
import dev.hopover.config.Guarantee;
import dev.hopover.config.PulsarSettings;
import dev.hopover.config.Route;
import dev.hopover.config.Subscriber;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.BatcherBuilder;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClient;
import org.jspecify.annotations.Nullable;

/**
 * Opens the producers for live or for shadow copies, on the client that suits their route.
 * Thread-safe.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing can be done about a failure to close.
public final class PulsarProducers {
  private static final int BATCH_WAIT_MILLIS = 5;

  /** A producer may reconnect after this, so it has to leave time to close one that must not. */
  private static final Duration SHORTEST_SEND_TIMEOUT = Duration.ofSeconds(10);

  public final Role role;
  public final PulsarFaults faults;

  private final PulsarSettings settings;
  private final @Nullable PulsarClient applications;
  private final int sendTimeoutMillis;
  private final Provisioner provisioner;
  private final Map<Guarantee, PulsarClient> clients = new EnumMap<>(Guarantee.class);
  private final Set<Producer<byte[]>> opened = new HashSet<>();
  private boolean closed;

  public PulsarProducers(Embedding embedding, Role role, Duration confirmTimeout) {
    this.role = role;
    settings = embedding.config().pulsar();
    faults = new PulsarFaults(settings, role);
    applications = embedding.pulsarFor(role);
    sendTimeoutMillis =
        (int)
            Math.min(
                Integer.MAX_VALUE,
                Math.max(confirmTimeout.toMillis(), SHORTEST_SEND_TIMEOUT.toMillis()));
    provisioner = new Provisioner(embedding.config());
  }

  public CompletableFuture<Producer<byte[]>> open(String topic, Route route) {
    // What exists needs no admin API, which may be down or closed to this login.
    CompletableFuture<?> ready =
        route.pulsar().partitions() == 0
            ? CompletableFuture.completedFuture(topic)
            : lookUp(topic)
                .thenAccept(found -> {})
                .exceptionallyCompose(missing -> provisioner.topic(route, role, topic));
    return ready
        .thenCompose(unused -> open(topic, route, 0))
        .exceptionallyCompose(
            failure ->
                route.topic().namespace().isPerCustomer() && PulsarFaults.isAnswer(failure)
                    ? provisioner
                        .topic(route, role, topic)
                        .thenCompose(made -> open(topic, route, 0))
                    : CompletableFuture.failedFuture(failure))
        .thenApply(this::kept);
  }

  /** Any answer will do, even that the topic is missing or forbidden. */
  public CompletableFuture<?> ping(String topic) {
    return lookUp(topic)
        .exceptionallyCompose(
            failure ->
                PulsarFaults.isAnswer(failure)
                    ? CompletableFuture.completedFuture(List.of())
                    : CompletableFuture.failedFuture(failure));
  }

  public void close(Producer<byte[]> producer) {
    synchronized (this) {
      opened.remove(producer);
    }
    producer.closeAsync();
  }

  /** The application's client stays open, so its producers are closed one by one. */
  public void close() {
    List<Producer<byte[]>> left;
    synchronized (this) {
      closed = true;
      left = List.copyOf(opened);
    }
    left.forEach(this::close);
    clients.values().forEach(Connections::close);
  }

  private CompletableFuture<List<String>> lookUp(String topic) {
    return client(Guarantee.AT_LEAST_ONCE).getPartitionsForTopic(topic, false);
  }

  private synchronized Producer<byte[]> kept(Producer<byte[]> producer) {
    if (closed) {
      producer.closeAsync();
    } else {
      opened.add(producer);
    }
    return producer;
  }

  /** A producer can create one subscription, so one is opened for each, and the last is kept. */
  private CompletableFuture<Producer<byte[]>> open(String topic, Route route, int subscriber) {
    CompletableFuture<Producer<byte[]>> producer =
        Connections.producer(
                client(route.guarantee()),
                topic,
                route.subscribers().get(subscriber).subscription())
            .sendTimeout(sendTimeoutMillis, TimeUnit.MILLISECONDS)
            .enableBatching(route.batching())
            .batchingMaxPublishDelay(BATCH_WAIT_MILLIS, TimeUnit.MILLISECONDS)
            .batcherBuilder(isKeyShared(route) ? BatcherBuilder.KEY_BASED : BatcherBuilder.DEFAULT)
            .createAsync();
    return subscriber + 1 == route.subscribers().size()
        ? producer
        : producer
            .thenCompose(Producer::closeAsync)
            .thenCompose(gone -> open(topic, route, subscriber + 1));
  }

  /** The application's client would send again by itself, which an at-most-once route forbids. */
  private synchronized PulsarClient client(Guarantee guarantee) {
    if (closed) {
      throw new IllegalStateException("the publisher is closed");
    }
    if (guarantee == Guarantee.AT_MOST_ONCE) {
      return clients.computeIfAbsent(
          guarantee, unused -> Connections.pulsarSlowToReconnect(settings));
    }
    return applications != null
        ? applications
        : clients.computeIfAbsent(guarantee, unused -> Connections.pulsar(settings));
  }

  /** A batch goes to one consumer whole, so there it may hold only one key. */
  private static boolean isKeyShared(Route route) {
    return route.subscribers().stream()
        .anyMatch(subscriber -> subscriber.type() == Subscriber.Type.KEY_SHARED);
  }
}
