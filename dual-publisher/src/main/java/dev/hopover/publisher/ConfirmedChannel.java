package dev.hopover.publisher;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Return;
import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.evidence.Result;
import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;

/** Publishes without waiting, and ends each copy when its confirm, return or nack arrives. */
final class ConfirmedChannel {
  private final Channel channel;
  private final Consumer<RabbitTarget> whenUnroutable;
  private final ConcurrentNavigableMap<Long, Unconfirmed> unconfirmed =
      new ConcurrentSkipListMap<>();
  private final Set<String> returnedStamps = ConcurrentHashMap.newKeySet();

  /** Counted here, because some client versions use up a number on a message that they refuse. */
  private long nextTag = 1;

  ConfirmedChannel(Channel channel, Consumer<RabbitTarget> whenUnroutable) throws IOException {
    this.channel = channel;
    this.whenUnroutable = whenUnroutable;
    channel.confirmSelect();
    channel.addReturnListener(this::returned);
    channel.addConfirmListener(
        (tag, multiple) -> settle(tag, multiple, this::acked),
        (tag, multiple) -> settle(tag, multiple, this::nacked));
    channel.addShutdownListener(
        cause ->
            settle(
                Long.MAX_VALUE,
                true,
                sent -> sent.copy().fail(Fault.of(Result.UNKNOWN, "cut off", cause))));
  }

  boolean isOpen() {
    return channel.isOpen();
  }

  void publish(Copy copy, RabbitRouter.Routed routed) {
    if (!copy.markSent()) {
      return;
    }
    unconfirmed.put(nextTag, new Unconfirmed(copy, routed));
    try {
      channel.basicPublish(
          routed.exchange(),
          routed.routingKey(),
          routed.mandatory(),
          routed.properties(),
          copy.envelope.message().payload);
      nextTag++;
    } catch (IllegalArgumentException e) {
      unconfirmed.remove(nextTag);
      copy.fail(Fault.of(Result.FAILED, "name or headers too long", e));
    } catch (IOException | RuntimeException e) {
      // Part of the message may have left, so no later confirm on this channel can be trusted.
      settle(
          Long.MAX_VALUE, true, sent -> sent.copy().fail(Fault.of(Result.UNKNOWN, "cut off", e)));
      channel.getConnection().abort(0);
    }
  }

  /** A return has no tag, and comes just before an ack for the same message. */
  private void returned(Return returned) {
    returnedStamps.add(String.valueOf(returned.getProperties().getHeaders().get(Stamp.HEADER)));
  }

  private void acked(Unconfirmed sent) {
    RabbitRouter.Routed routed = sent.routed();
    if (returnedStamps.isEmpty() || !returnedStamps.remove(sent.copy().stamp.encode())) {
      sent.copy().confirm(routed.target().queues(), null);
      return;
    }
    whenUnroutable.accept(routed.target());
    sent.copy()
        .fail(
            Fault.of(
                Result.FAILED,
                "unroutable",
                "no queue takes the routing key '%s' on the exchange '%s'; create and bind one, or set rabbitmq.declare"
                    .formatted(routed.routingKey(), routed.exchange())));
  }

  private void nacked(Unconfirmed sent) {
    sent.copy()
        .fail(
            sent.copy().stamp.role() == Role.SHADOW
                ? Fault.of(
                    Result.SHED,
                    "shadow destination full",
                    "the shadow queue is full; run 'hopover shadow'")
                : Fault.of(
                    Result.UNKNOWN, "nacked", "a queue refused it; it may be full or have failed"));
  }

  private void settle(long tag, boolean multiple, Consumer<Unconfirmed> outcome) {
    Map<Long, Unconfirmed> settled = unconfirmed.subMap(multiple ? 0 : tag, true, tag, true);
    for (Iterator<Unconfirmed> each = settled.values().iterator(); each.hasNext(); ) {
      Unconfirmed sent = each.next();
      each.remove();
      outcome.accept(sent);
    }
  }

  private record Unconfirmed(Copy copy, RabbitRouter.Routed routed) {}
}
