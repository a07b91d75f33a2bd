package dev.hopover.publisher;

import static java.util.Objects.requireNonNull;

import dev.hopover.Role;
import dev.hopover.brokers.Fault;
import dev.hopover.brokers.PropertyMapping;
import dev.hopover.brokers.PulsarFaults;
import dev.hopover.brokers.PulsarProducers;
import dev.hopover.config.Guarantee;
import dev.hopover.config.Route;
import dev.hopover.evidence.Position;
import dev.hopover.names.TopicTemplate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.TypedMessageBuilder;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to keep a topic open. Copies wait here, in order, until its producer is ready. Only
 * the outbox's thread calls it.
 */
final class PulsarTopic {
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

  /**
   * Some errors end a producer for good. But closing one that is just reconnecting cuts off all
   * others.
   */
  private static final long RECONNECT_NANOS = TimeUnit.SECONDS.toNanos(10);

  final CompletableFuture<?> opening;

  private final String name;
  private final boolean neverResends;
  private final PulsarProducers producers;
  private final List<String> unpartitioned;
  private final List<Copy> waiting = new ArrayList<>();
  private final AtomicInteger unanswered = new AtomicInteger();
  private @Nullable Producer<byte[]> producer;
  private @Nullable Fault fault;
  private long openedNanos;
  private long connectedNanos;
  private long usedNanos = System.nanoTime();
  private volatile boolean broken;

  PulsarTopic(String name, Route route, PulsarProducers producers, Executor outboxThread) {
    this.name = name;
    this.producers = producers;
    neverResends = route.guarantee() == Guarantee.AT_MOST_ONCE;
    unpartitioned = List.copyOf(Collections.nCopies(route.subscribers().size(), name));
    opening = producers.open(name, route).whenCompleteAsync(this::opened, outboxThread);
  }

  void send(Copy copy) {
    usedNanos = Math.max(usedNanos, copy.createdNanos);
    if (fault != null) {
      copy.fail(fault);
    } else if (producer == null) {
      waiting.add(copy);
    } else if (producers.role == Role.LIVE && !producer.isConnected()) {
      // Once the client has a copy, nobody can say that it did not reach Pulsar.

      copy.fail(PulsarFaults.DISCONNECTED);
    } else if (copy.markSent()) {
      write(producer, copy);
    }
  }

  /** Whether the topic has to be opened anew. */
  boolean closeIfSpent() {
    if (producer == null) {
      return fault != null && System.nanoTime() - openedNanos > RETRY_NANOS;
    }
    boolean connected = producer.isConnected();
    connectedNanos = connected ? System.nanoTime() : connectedNanos;
    return closeIf(
        !connected
            && (broken
                || neverResends
                || (unanswered.get() == 0
                    && System.nanoTime() - connectedNanos > RECONNECT_NANOS)));
  }

  /** Whether the topic can be forgotten. */
  boolean closeIfDone(Duration idle) {
    return closeIfSpent()
        || closeIf(
            producer != null
                && unanswered.get() == 0
                && System.nanoTime() - usedNanos > idle.toNanos());
  }

  private boolean closeIf(boolean condition) {
    if (condition) {
      producers.close(requireNonNull(producer));
    }
    return condition;
  }

  private void opened(@Nullable Producer<byte[]> opened, @Nullable Throwable failure) {
    producer = opened;
    fault = failure == null ? null : producers.faults.notOpened(failure);
    openedNanos = System.nanoTime();
    connectedNanos = openedNanos;
    waiting.forEach(this::send);
    waiting.clear();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback ends the attempt either way.
  private void write(Producer<byte[]> to, Copy copy) {
    unanswered.incrementAndGet();
    outgoing(to, copy)
        .sendAsync()
        .whenComplete(
            (id, failure) -> {
              unanswered.decrementAndGet();
              if (id instanceof MessageIdAdv stored) {
                copy.confirm(
                    copy.envelope.audience().select(destinations(stored.getPartitionIndex())),
                    new Position(stored.getLedgerId(), stored.getEntryId()));
              } else {
                // A producer reconnects by itself after a timeout.
                if (!to.isConnected()
                    && !(failure instanceof PulsarClientException.TimeoutException)) {
                  broken = true;
                }
                copy.fail(producers.faults.notConfirmed(failure));
              }
            });
  }

  private static TypedMessageBuilder<byte[]> outgoing(Producer<byte[]> to, Copy copy) {
    Message message = copy.envelope.message();
    TypedMessageBuilder<byte[]> outgoing =
        PropertyMapping.toPulsar(
            to,
            message.payload,
            copy.stamp(),
            message.properties,
            message.routingKey,
            message.orderingKey);
    PropertyMapping.addressed(
        outgoing, copy.envelope.address().route, copy.envelope.audience().names());
    if (copy.envelope.delayed()) {
      outgoing.deliverAt(copy.envelope.dueAtMillis());
    }
    return outgoing;
  }

  private List<String> destinations(int partition) {
    return partition < 0
        ? unpartitioned
        : Collections.nCopies(unpartitioned.size(), TopicTemplate.partition(name, partition));
  }
}
