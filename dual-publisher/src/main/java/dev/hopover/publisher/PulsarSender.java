package dev.hopover.publisher;

import dev.hopover.Role;
import dev.hopover.brokers.Embedding;
import dev.hopover.brokers.PulsarProducers;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Sends through one producer for each topic. A topic that is slow to open holds up no other. */
final class PulsarSender implements Sender {
  private final Role role;
  private final Duration idle;
  private final Executor outboxThread;
  private final PulsarProducers producers;
  private final Map<Address, String> topicNames = new HashMap<>();
  private final Map<String, PulsarTopic> topics = new HashMap<>();
  private String anyTopic = "persistent://public/default/hopover";

  PulsarSender(Embedding embedding, Limits limits, Role role, Executor outboxThread) {
    this.role = role;
    this.outboxThread = outboxThread;
    idle = limits.producerIdle();
    producers = new PulsarProducers(embedding, role, limits.confirmTimeout());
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
  public CompletableFuture<?> ping() {
    return producers.ping(anyTopic);
  }

  @Override
  public void tidy() {
    if (topics.values().removeIf(topic -> topic.closeIfDone(idle))) {
      topicNames.values().retainAll(topics.keySet());
    }
  }

  @Override
  public void close() {
    producers.close();
  }

  private PulsarTopic topic(Address address) {
    if (topicNames.size() > Address.MAX_REMEMBERED) {
      topicNames.clear();
    }
    String name =
        topicNames.computeIfAbsent(
            address, unused -> address.route.topic().render(role, address.values));
    PulsarTopic topic = topics.get(name);
    if (topic == null || topic.closeIfSpent()) {
      topic = new PulsarTopic(name, address.route, producers, outboxThread);
      topics.put(name, topic);
      anyTopic = name;
    }
    return topic;
  }
}
