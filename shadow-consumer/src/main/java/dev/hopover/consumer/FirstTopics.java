package dev.hopover.consumer;

import java.time.Duration;
import java.util.Collection;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.ConsumerBuilder;
import org.apache.pulsar.client.impl.ConsumerBuilderImpl;
import org.apache.pulsar.client.impl.MultiTopicsConsumerImpl;

/**
 * The topics that a pattern consumer starts with. The client copies this set for each of them,
 * which for 10,000 takes 4 GB. So it keeps a few, and leaves the rest to be discovered as new.
 */
@SuppressWarnings("serial") // It is never serialised.
final class FirstTopics extends TreeSet<String> {
  private static final int KEPT = 20;
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private volatile int offered;

  static FirstTopics of(ConsumerBuilder<byte[]> builder) {
    FirstTopics topics = new FirstTopics();
    ((ConsumerBuilderImpl<byte[]>) builder).getConf().setTopicNames(topics);
    return topics;
  }

  @Override
  public boolean addAll(Collection<? extends String> topics) {
    offered = topics.size();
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
