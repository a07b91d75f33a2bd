package dev.hopover.consumer;

import java.time.Duration;
import java.util.Collection;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.ConsumerBuilder;
import org.apache.pulsar.client.impl.ConsumerBuilderImpl;
import org.apache.pulsar.client.impl.MultiTopicsConsumerImpl;
import org.apache.pulsar.client.impl.conf.ConsumerConfigurationData;

/**
 * The topics that a pattern consumer starts with. The client copies this set for each of them,
 * which for 10,000 takes 4 GB. So it keeps a few, and leaves the rest to be discovered as new.
 * Their number also sizes the receiver queues.
 */
@SuppressWarnings("serial") // It is never serialised.
final class FirstTopics extends TreeSet<String> {
  private static final int KEPT = 20;
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** Each topic has a receiver queue of its own, and they share so many places. */
  private static final int PLACES = 20_000;

  private static final int FEWEST_PLACES = 10;

  /** Topics may come after the start, when the size is settled. */
  private static final int TOPICS_AT_LEAST = 100;

  private final ConsumerConfigurationData<byte[]> settings;
  private final int namespaces;
  private volatile int offered;

  private FirstTopics(ConsumerConfigurationData<byte[]> settings, int namespaces) {
    this.settings = settings;
    this.namespaces = namespaces;
  }

  /** For one of so many namespaces. */
  static FirstTopics of(ConsumerBuilder<byte[]> builder, int namespaces) {
    FirstTopics topics =
        new FirstTopics(((ConsumerBuilderImpl<byte[]>) builder).getConf(), namespaces);
    topics.settings.setTopicNames(topics);
    return topics;
  }

  @Override
  public boolean addAll(Collection<? extends String> topics) {
    offered = topics.size();
    long expected = Math.max(TOPICS_AT_LEAST, (long) Math.max(1, offered) * namespaces);
    settings.setReceiverQueueSize(
        (int)
            Math.min(settings.getReceiverQueueSize(), Math.max(FEWEST_PLACES, PLACES / expected)));
    return super.addAll(topics.stream().limit(KEPT).toList());
  }

  /** Returns when the consumer has them all, or has stopped gaining any. */
  void awaitTheRest(Consumer<byte[]> consumer) {
    int had = -1;
    long gainedNanos = System.nanoTime();
    while (System.nanoTime() - gainedNanos < PATIENCE.toNanos()
        && !Thread.currentThread().isInterrupted()) {
      int has =
          (int)
              ((MultiTopicsConsumerImpl<byte[]>) consumer)
                  .getConsumers().stream().filter(Consumer::isConnected).count();
      if (has >= offered) {
        return;
      }
      gainedNanos = has > had ? System.nanoTime() : gainedNanos;
      had = has;
      LockSupport.parkNanos(POLL.toNanos());
    }
  }
}
