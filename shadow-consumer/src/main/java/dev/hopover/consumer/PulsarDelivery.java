package dev.hopover.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.hopover.Stamp;
import dev.hopover.brokers.PropertyMapping;
import dev.hopover.config.Subscriber;
import dev.hopover.evidence.Settlement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.jspecify.annotations.Nullable;

record PulsarDelivery(
    Consumer<byte[]> consumer,
    Message<byte[]> message,
    Runnable ack,
    BooleanSupplier revoked,
    PulsarRequeuer requeuer,
    Budget budget)
    implements Delivery {
  /** Every subscription of a topic gets every copy, so bindings are applied here. */
  boolean isFor(Subscriber subscriber) {
    String names = message.getProperty(PropertyMapping.SUBSCRIBERS);
    return names == null || List.of(names.split(",", -1)).contains(subscriber.name());
  }

  @Override
  public @Nullable Stamp stamp() {
    return Stamp.parse(message.getProperty(Stamp.HEADER));
  }

  @Override
  public byte[] payload() {
    return requireNonNullElse(message.getData(), new byte[0]);
  }

  /** Pulsar counts redeliveries for each entry, and only those that a consumer asked for. */
  @Override
  public boolean isResent() {
    return message.getRedeliveryCount() > 0
        && message.getMessageId() instanceof MessageIdAdv id
        && id.getBatchSize() > 1;
  }

  @Override
  public boolean isRevoked() {
    return revoked.getAsBoolean();
  }

  @Override
  public void drop() {
    budget.release();
  }

  @Override
  public CompletableFuture<Place> requeue(Stamp stamp) {
    return requeuer.requeue(message, stamp);
  }

  @Override
  public CompletableFuture<Place> deadLetter(Stamp stamp) {
    return requeuer.deadLetter(message, stamp);
  }

  @Override
  public void settle(Settlement settlement) {
    if (settlement == Settlement.NACK) {
      consumer.negativeAcknowledge(message);
    } else {
      ack.run();
    }
    budget.release();
  }
}
