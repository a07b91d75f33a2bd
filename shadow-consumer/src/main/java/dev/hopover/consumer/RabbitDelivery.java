package dev.hopover.consumer;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.Stamp;
import dev.hopover.brokers.PropertyMapping;
import dev.hopover.evidence.Settlement;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

record RabbitDelivery(
    RabbitAcks acks,
    RabbitRequeuer requeuer,
    String destination,
    com.rabbitmq.client.Delivery message,
    boolean isMisplaced)
    implements Delivery {
  private static final Logger LOG = LoggerFactory.getLogger(RabbitDelivery.class);

  static @Nullable Stamp stampOf(com.rabbitmq.client.Delivery message) {
    return Stamp.parse(header(message, Stamp.HEADER));
  }

  @Override
  public @Nullable Stamp stamp() {
    return stampOf(message);
  }

  /** A retry comes by its queue's name, and has its first routing key in a header. */
  @Override
  public Contents contents() {
    return new Contents(
        message.getProperties(),
        requireNonNullElse(
            header(message, PropertyMapping.ROUTING_KEY), message.getEnvelope().getRoutingKey()),
        header(message, PropertyMapping.ORDERING_KEY));
  }

  @Override
  public boolean isResent() {
    return message.getEnvelope().isRedeliver();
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
  public CompletableFuture<Place> requeue(Stamp stamp) {
    return requeuer.requeue(this, stamp);
  }

  @Override
  public CompletableFuture<Place> deadLetter(Stamp stamp) {
    return requeuer.deadLetter(this, stamp);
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

  private static @Nullable String header(com.rabbitmq.client.Delivery message, String name) {
    Map<String, Object> headers = message.getProperties().getHeaders();
    return headers == null ? null : Objects.toString(headers.get(name), null);
  }
}
