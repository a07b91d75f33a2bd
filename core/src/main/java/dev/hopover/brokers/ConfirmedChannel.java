package dev.hopover.brokers;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import dev.hopover.Stamp;
import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;

/**
 * Publishes stamped messages without waiting, and matches each with its confirm. One thread
 * publishes.
 */
public final class ConfirmedChannel {
  /** What RabbitMQ did with a message. */
  public enum Answer {
    STORED,
    UNROUTABLE,
    REFUSED
  }

  /** The arguments of one basic.publish, but for the payload. */
  public record Publish(
      String exchange, String routingKey, boolean mandatory, AMQP.BasicProperties properties) {}

  private final Channel channel;
  private final ConcurrentNavigableMap<Long, Unconfirmed> unconfirmed =
      new ConcurrentSkipListMap<>();
  private final Set<String> returnedStamps = ConcurrentHashMap.newKeySet();

  /** Counted here, because some client versions use up a number on a message that they refuse. */
  private long nextTag = 1;

  public ConfirmedChannel(Channel channel) throws IOException {
    this.channel = channel;
    channel.confirmSelect();
    // A return has no tag, and comes just before an ack for the same message.
    channel.addReturnListener(returned -> returnedStamps.add(stampOf(returned.getProperties())));
    channel.addConfirmListener(
        (tag, multiple) -> settle(tag, multiple, this::acked),
        (tag, multiple) -> settle(tag, multiple, sent -> sent.answer().complete(Answer.REFUSED)));
    channel.addShutdownListener(this::cutOff);
  }

  public boolean isOpen() {
    return channel.isOpen();
  }

  /**
   * Writes the message.
   *
   * @return fails if the message was cut off, and so may or may not be stored
   * @throws IllegalArgumentException if the client refused it, and nothing left
   */
  public CompletableFuture<Answer> publish(Publish publish, byte[] payload) {
    Unconfirmed sent = new Unconfirmed(publish.properties(), new CompletableFuture<>());
    unconfirmed.put(nextTag, sent);
    try {
      channel.basicPublish(
          publish.exchange(),
          publish.routingKey(),
          publish.mandatory(),
          publish.properties(),
          payload);
      nextTag++;
    } catch (IllegalArgumentException e) {
      unconfirmed.remove(nextTag);
      throw e;
    } catch (IOException | RuntimeException e) {
      // Part of the message may have left, so no later confirm on this channel can be trusted.
      cutOff(e);
      channel.getConnection().abort(0);
    }
    return sent.answer();
  }

  private void acked(Unconfirmed sent) {
    boolean returned =
        !returnedStamps.isEmpty() && returnedStamps.remove(stampOf(sent.properties()));
    sent.answer().complete(returned ? Answer.UNROUTABLE : Answer.STORED);
  }

  private void cutOff(Exception cause) {
    settle(Long.MAX_VALUE, true, sent -> sent.answer().completeExceptionally(cause));
  }

  private void settle(long tag, boolean multiple, Consumer<Unconfirmed> outcome) {
    Map<Long, Unconfirmed> settled = unconfirmed.subMap(multiple ? 0 : tag, true, tag, true);
    for (Iterator<Unconfirmed> each = settled.values().iterator(); each.hasNext(); ) {
      Unconfirmed sent = each.next();
      each.remove();
      outcome.accept(sent);
    }
  }

  private static String stampOf(AMQP.BasicProperties properties) {
    return String.valueOf(properties.getHeaders().get(Stamp.HEADER));
  }

  private record Unconfirmed(AMQP.BasicProperties properties, CompletableFuture<Answer> answer) {}
}
