package dev.hopover.consumer;

import dev.hopover.Stamp;
import dev.hopover.brokers.Connections;
import dev.hopover.brokers.Contents;
import dev.hopover.evidence.Position;
import dev.hopover.names.TopicTemplate;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.TypedMessageBuilder;

/** Writes a lane's retries and dead letters to its own two topics. Thread-safe. */
final class PulsarRequeuer {
  private final LaneSetup setup;
  private final Supplier<PulsarClient> client;
  private final Map<String, CompletableFuture<Producer<byte[]>>> producers =
      new ConcurrentHashMap<>();

  PulsarRequeuer(LaneSetup setup, Supplier<PulsarClient> client) {
    this.setup = setup;
    this.client = client;
  }

  CompletableFuture<Delivery.Place> requeue(Message<byte[]> message, Stamp stamp) {
    return send(setup.route().topic().retries(setup.lane()), message, stamp, true);
  }

  CompletableFuture<Delivery.Place> deadLetter(Message<byte[]> message, Stamp stamp) {
    return send(setup.route().topic().deadLetters(setup.lane()), message, stamp, false);
  }

  /** For a client that stays open. */
  void close() {
    Map.copyOf(producers).forEach(this::discard);
  }

  private CompletableFuture<Delivery.Place> send(
      String topic, Message<byte[]> message, Stamp stamp, boolean delayed) {
    CompletableFuture<Producer<byte[]>> opened = producers.computeIfAbsent(topic, this::open);
    return opened
        .thenCompose(
            producer -> {
              TypedMessageBuilder<byte[]> copy =
                  producer
                      .newMessage()
                      .value(message.getData())
                      .property(Contents.ORIGIN, message.getTopicName())
                      .properties(message.getProperties())
                      .property(Stamp.HEADER, stamp.encode());
              if (message.hasKey()) {
                copy.key(message.getKey());
              }
              return (delayed ? copy.deliverAt(stamp.dueAt() / 1000) : copy).sendAsync();
            })
        .whenComplete(
            (id, failure) -> {
              if (failure != null) {
                discard(topic, opened);
              }
            })
        .thenApply(MessageIdAdv.class::cast)
        .thenApply(
            id ->
                new Delivery.Place(
                    TopicTemplate.partition(topic, id.getPartitionIndex()),
                    new Position(id.getLedgerId(), id.getEntryId())));
  }

  private CompletableFuture<Producer<byte[]>> open(String topic) {
    return Connections.producer(client.get(), topic, setup.subscriber().subscription())
        .createAsync();
  }

  /** Some failures end a producer for good, so after any the next copy gets a new one. */
  @SuppressWarnings("FutureReturnValueIgnored") // It is replaced whether or not it closes.
  private void discard(String topic, CompletableFuture<Producer<byte[]>> producer) {
    if (producers.remove(topic, producer)) {
      producer.thenAccept(Producer::closeAsync);
    }
  }
}
