package dev.hopover.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.hopover.Lane;
import dev.hopover.Stamp;
import dev.hopover.Threads;
import dev.hopover.brokers.Connections;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.evidence.Settlement;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;
import org.apache.pulsar.client.api.SubscriptionType;
import org.jspecify.annotations.Nullable;

/** A pattern subscription, which finds new customers' topics and reads them from their start. */
final class PulsarSource implements Source {
  /**
   * Each topic has a receiver queue of its own, which starts at one and grows within this limit.
   */
  static final long MEMORY_BYTES = 64 << 20;

  private static final int DISCOVERY_SECONDS = 1;
  private static final int NACK_MILLIS = 100;

  /** Short, because acks still held back when the process is killed become duplicates. */
  private static final int ACK_GROUP_MILLIS = 10;

  private final Config config;
  private final PulsarClient client;
  private final Lane lane;
  private final String name;
  private final int prefetch;
  private final Semaphore budget;
  private org.apache.pulsar.client.api.@Nullable Consumer<byte[]> consumer;
  private @Nullable Thread receiver;

  PulsarSource(
      Config config, PulsarClient client, Lane lane, String name, int workers, int prefetch) {
    this.config = config;
    this.client = client;
    this.lane = lane;
    this.name = name;
    this.prefetch = prefetch;
    budget = new Semaphore(Math.max(workers, prefetch));
  }

  @Override
  public void start(Consumer<Delivery> sink) {
    Route route = config.route(lane.route());
    try {
      var subscribed =
          client
              .newConsumer()
              .topicsPattern(route.topic().pattern(lane.role()))
              .patternAutoDiscoveryPeriod(DISCOVERY_SECONDS, TimeUnit.SECONDS)
              .subscriptionName(route.subscriber(lane.subscriber()).subscription())
              .subscriptionType(
                  route.ordered() ? SubscriptionType.Key_Shared : SubscriptionType.Shared)
              .subscriptionInitialPosition(SubscriptionInitialPosition.Earliest)
              .consumerName(name)
              .acknowledgmentGroupTime(ACK_GROUP_MILLIS, TimeUnit.MILLISECONDS)
              .receiverQueueSize(prefetch)
              .autoScaledReceiverQueueSizeEnabled(true)
              .negativeAckRedeliveryDelay(NACK_MILLIS, TimeUnit.MILLISECONDS)
              .subscribe();
      consumer = subscribed;
      receiver = Threads.start("receive-" + lane.route(), () -> receive(subscribed, sink));
    } catch (PulsarClientException e) {
      throw Connections.unreachable(config.pulsar(), e);
    }
  }

  @Override
  public void close() {
    if (consumer != null && receiver != null) {
      receiver.interrupt();
      consumer
          .closeAsync()
          .exceptionally(failure -> null)
          .completeOnTimeout(null, 10, TimeUnit.SECONDS)
          .join();
    }
  }

  private void receive(
      org.apache.pulsar.client.api.Consumer<byte[]> from, Consumer<Delivery> sink) {
    try {
      while (true) {
        budget.acquire();
        sink.accept(new PulsarDelivery(from, from.receive(), budget));
      }
    } catch (InterruptedException | PulsarClientException closing) {
      // The client rides out lost connections itself, so a receive fails only on closing.
      Thread.currentThread().interrupt();
    }
  }

  private record PulsarDelivery(
      org.apache.pulsar.client.api.Consumer<byte[]> consumer,
      Message<byte[]> message,
      Semaphore budget)
      implements Delivery {
    @Override
    public @Nullable Stamp stamp() {
      return Stamp.parse(message.getProperty(Stamp.HEADER));
    }

    @Override
    public byte[] payload() {
      return requireNonNullElse(message.getData(), new byte[0]);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A lost ack shows as a duplicate.
    public void settle(Settlement settlement) {
      if (settlement == Settlement.NACK) {
        consumer.negativeAcknowledge(message);
      } else {
        consumer.acknowledgeAsync(message);
      }
      budget.release();
    }
  }
}
