package dev.hopover.publisher;

import dev.hopover.HopoverException;
import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.Threads;
import dev.hopover.brokers.Connections;
import dev.hopover.brokers.PropertyMapping;
import dev.hopover.brokers.Provisioner;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.config.Subscriber;
import dev.hopover.evidence.Position;
import dev.hopover.evidence.Result;
import dev.hopover.names.TopicTemplate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.BatcherBuilder;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.TypedMessageBuilder;
import org.jspecify.annotations.Nullable;

/** Sends through one producer for each topic. A topic that is slow to open holds up no other. */
final class PulsarSender implements Sender {
  private static final int BATCH_WAIT_MILLIS = 5;
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Config config;
  private final Role role;
  private final Executor outboxThread;
  private final Provisioner provisioner;
  private final Map<Address, String> topicNames = new HashMap<>();
  private final Map<String, Topic> topics = new HashMap<>();
  private @Nullable PulsarClient client;
  private boolean closed;

  PulsarSender(Config config, Role role, Executor outboxThread) {
    this.config = config;
    this.role = role;
    this.outboxThread = outboxThread;
    provisioner = new Provisioner(config);
  }

  @Override
  public void send(Copy copy) {
    topic(copy.envelope.address()).send(copy);
  }

  @Override
  public CompletableFuture<?> prepare(Address address) {
    return topic(address).opening;
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (client != null) {
      Connections.close(client);
    }
  }

  private Topic topic(Address address) {
    String name =
        topicNames.computeIfAbsent(
            address, unused -> address.route.topic().render(role, address.values));
    Topic topic = topics.get(name);
    if (topic == null || topic.isSpent()) {
      topic = new Topic(name, address.route);
      topics.put(name, topic);
    }
    return topic;
  }

  private synchronized PulsarClient client() {
    if (closed) {
      throw new IllegalStateException("the publisher is closed");
    }
    if (client == null) {
      client = Connections.pulsar(config.pulsar(), 0);
    }
    return client;
  }

  /**
   * Pulsar confirms and then drops a message that no subscription wants. A producer can create one
   * subscription, so one is opened for each subscriber in turn, and the last is kept.
   */
  private CompletableFuture<Producer<byte[]>> open(String topic, Route route, int subscriber) {
    CompletableFuture<Producer<byte[]>> producer =
        client()
            .newProducer()
            .loadConf(
                Map.of(
                    "initialSubscriptionName", route.subscribers().get(subscriber).subscription()))
            .topic(topic)
            .enableBatching(route.batching())
            .batchingMaxPublishDelay(BATCH_WAIT_MILLIS, TimeUnit.MILLISECONDS)
            .batcherBuilder(isKeyShared(route) ? BatcherBuilder.KEY_BASED : BatcherBuilder.DEFAULT)
            .createAsync();
    return subscriber + 1 == route.subscribers().size()
        ? producer
        : producer
            .thenCompose(Producer::closeAsync)
            .thenCompose(closed -> open(topic, route, subscriber + 1));
  }

  /** A batch goes to one consumer whole, so there it may hold only one key. */
  private static boolean isKeyShared(Route route) {
    return route.subscribers().stream()
        .anyMatch(subscriber -> subscriber.type() == Subscriber.Type.KEY_SHARED);
  }

  private Fault notOpened(Throwable failure) {
    Throwable cause = Threads.unwrap(failure);
    boolean missing =
        cause instanceof PulsarClientException.TopicDoesNotExistException
            || cause instanceof PulsarClientException.NotFoundException;
    if (role == Role.SHADOW && missing) {
      return Fault.of(
          Result.SHED,
          "shadow namespace missing",
          "the shadow namespace is missing; 'hopover shadow' creates it");
    }
    if (role == Role.SHADOW && isQuota(cause)) {
      return Fault.of(Result.SHED, "shadow destination full", failure);
    }
    return missing
        ? Fault.of(Result.FAILED, "no such topic or namespace", failure)
        : Fault.of(
            Result.FAILED,
            "topic not opened",
            cause instanceof HopoverException
                ? cause
                : Connections.unreachable(config.pulsar(), failure));
  }

  private Fault notConfirmed(Throwable failure) {
    Throwable cause = Threads.unwrap(failure);
    if (cause instanceof PulsarClientException.InvalidMessageException
        || cause instanceof PulsarClientException.NotAllowedException) {
      return Fault.of(Result.FAILED, "too large or not allowed", failure);
    }
    return role == Role.SHADOW && isQuota(cause)
        ? Fault.of(Result.SHED, "shadow destination full", failure)
        : Fault.of(
            Result.UNKNOWN,
            cause instanceof PulsarClientException.TimeoutException ? "timed out" : "cut off",
            failure);
  }

  private static boolean isQuota(Throwable cause) {
    return cause instanceof PulsarClientException.ProducerBlockedQuotaExceededException
        || cause instanceof PulsarClientException.ProducerBlockedQuotaExceededError;
  }

  /** One attempt to keep a topic open. Copies wait here, in order, until its producer is ready. */
  private final class Topic {
    private final String name;
    private final List<String> unpartitioned;
    private final CompletableFuture<?> opening;
    private final List<Copy> waiting = new ArrayList<>();
    private @Nullable Producer<byte[]> producer;
    private @Nullable Fault fault;
    private long failedNanos;
    private volatile boolean broken;

    Topic(String name, Route route) {
      this.name = name;
      unpartitioned = List.copyOf(Collections.nCopies(route.subscribers().size(), name));
      opening =
          provisioner
              .topic(route, role, name)
              .thenCompose(ready -> open(name, route, 0))
              .whenCompleteAsync(this::opened, outboxThread);
    }

    boolean isSpent() {
      return broken || (fault != null && System.nanoTime() - failedNanos > RETRY_NANOS);
    }

    void send(Copy copy) {
      if (fault != null) {
        copy.fail(fault);
      } else if (producer == null) {
        waiting.add(copy);
      } else if (copy.markSent()) {
        write(producer, copy);
      }
    }

    private void opened(@Nullable Producer<byte[]> opened, @Nullable Throwable failure) {
      producer = opened;
      fault = failure == null ? null : notOpened(failure);
      failedNanos = System.nanoTime();
      waiting.forEach(this::send);
      waiting.clear();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback ends the copy either way.
    private void write(Producer<byte[]> to, Copy copy) {
      Message message = copy.envelope.message();
      TypedMessageBuilder<byte[]> outgoing =
          to.newMessage()
              .value(message.payload)
              .properties(PropertyMapping.toPulsar(message.properties))
              .property(Stamp.HEADER, copy.stamp.encode());
      if (message.routingKey != null) {
        outgoing.property(PropertyMapping.ROUTING_KEY, message.routingKey);
      }
      Audience audience = copy.envelope.audience();
      if (!audience.isEveryone()) {
        outgoing.property(PropertyMapping.SUBSCRIBERS, String.join(",", audience.names()));
      }
      if (message.orderingKey != null) {
        outgoing.key(message.orderingKey);
      }
      if (copy.envelope.delayed()) {
        outgoing.deliverAt(copy.envelope.dueAtMillis());
      }
      outgoing
          .sendAsync()
          .whenComplete(
              (id, failure) -> {
                if (id instanceof MessageIdAdv stored) {
                  copy.confirm(
                      audience.select(destinations(stored.getPartitionIndex())),
                      new Position(stored.getLedgerId(), stored.getEntryId()));
                  return;
                }
                copy.fail(notConfirmed(failure));
                // A producer reconnects by itself after a timeout, but some errors end it for good.
                if (!to.isConnected()
                    && !(failure instanceof PulsarClientException.TimeoutException)) {
                  broken = true;
                  to.closeAsync();
                }
              });
    }

    private List<String> destinations(int partition) {
      return partition < 0
          ? unpartitioned
          : Collections.nCopies(unpartitioned.size(), TopicTemplate.partition(name, partition));
    }
  }
}
