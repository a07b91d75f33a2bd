package dev.hopover.consumer;

import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.Stamp;
import dev.hopover.brokers.Contents;
import dev.hopover.brokers.RabbitAcks;
import dev.hopover.evidence.Settlement;
import java.io.IOException;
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

  @Override
  public @Nullable Stamp stamp() {
    return Contents.stampOf(message);
  }

  @Override
  public Contents contents() {
    return Contents.of(message);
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
}
