package dev.hopover.consumer;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.impl.MultiTopicsConsumerImpl;

/**
 * When a topic's consumer is disconnected, Pulsar delivers again all that it had not acked.
 * Thread-safe.
 */
final class Disconnects {
  private final Map<String, Consumer<?>> byTopic = new ConcurrentHashMap<>();

  /** Says whether that has happened to the message's own topic since now. */
  BooleanSupplier since(Consumer<?> from, Message<?> message) {
    // The public interface gives only the latest disconnect of any of a pattern's topics.
    if (from instanceof MultiTopicsConsumerImpl<?> pattern
        && !byTopic.containsKey(message.getTopicName())) {
      pattern.getConsumers().forEach(part -> byTopic.put(part.getTopic(), part));
    }
    Consumer<?> own =
        from instanceof MultiTopicsConsumerImpl ? byTopic.get(message.getTopicName()) : from;
    if (own == null) {
      return () -> false;
    }
    long last = own.getLastDisconnectedTimestamp();
    return () -> own.getLastDisconnectedTimestamp() != last;
  }
}
