package dev.hopover.migration.relay;

import dev.hopover.Role;
import dev.hopover.brokers.Embedding;
import dev.hopover.brokers.PulsarProducers;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.evidence.Position;
import dev.hopover.names.TopicTemplate;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.pulsar.client.api.MessageId;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.TypedMessageBuilder;
import org.jspecify.annotations.Nullable;

/** Sends to any topics, to each in the order given. Thread-safe. */
public final class PulsarOutlet implements AutoCloseable {
  private static final Duration CONFIRM_TIMEOUT = Duration.ofSeconds(30);
  private static final long IDLE_NANOS = 2 * CONFIRM_TIMEOUT.toNanos();

  private final PulsarProducers producers;
  private final Map<String, Line> lines = new HashMap<>();
  private final Map<Map.Entry<String, Map<String, String>>, String> topics = new HashMap<>();
  private long tidiedNanos = System.nanoTime();

  public PulsarOutlet(Config config, Role role) {
    producers = new PulsarProducers(Embedding.of(config), role, CONFIRM_TIMEOUT);
  }

  /**
   * The result never fails.
   *
   * @throws BadInputException if a value of the topic's is missing
   */
  public synchronized CompletableFuture<Sent> send(
      Route route,
      Map<String, String> values,
      Function<Producer<byte[]>, TypedMessageBuilder<byte[]>> message) {
    long now = System.nanoTime();
    if (now - tidiedNanos > IDLE_NANOS) {
      tidiedNanos = now;
      topics.clear();
      lines.values().removeIf(line -> line.closeIf(now - line.usedNanos > IDLE_NANOS));
    }
    String topic =
        topics.computeIfAbsent(
            Map.entry(route.name(), values),
            unused -> route.topic().render(producers.role, values));
    Line line =
        lines.compute(
            topic,
            (name, last) ->
                last == null || last.closeIf(last.broken) ? new Line(name, route) : last);
    line.usedNanos = now;
    return line.send(message);
  }

  @Override
  public void close() {
    producers.close();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Every send completes its own result.
  private final class Line {
    private final String topic;

    /** Completes once all that were given so far are with the producer. */
    private CompletableFuture<Producer<byte[]>> tail;

    private long usedNanos;
    private volatile boolean broken;

    Line(String topic, Route route) {
      this.topic = topic;
      tail = producers.open(topic, route);
    }

    CompletableFuture<Sent> send(Function<Producer<byte[]>, TypedMessageBuilder<byte[]>> message) {
      CompletableFuture<Sent> result = new CompletableFuture<>();
      tail =
          tail.whenComplete(
              (producer, failure) -> {
                if (failure != null) {
                  broken = true;
                  result.complete(new Sent(topic, null, producers.faults.notOpened(failure)));
                } else {
                  message
                      .apply(producer)
                      .sendAsync()
                      .whenComplete((id, refusal) -> result.complete(sent(producer, id, refusal)));
                }
              });
      return result;
    }

    boolean closeIf(boolean condition) {
      if (condition) {
        tail.thenAccept(producers::close);
      }
      return condition;
    }

    private Sent sent(Producer<byte[]> producer, @Nullable MessageId id, Throwable failure) {
      if (id instanceof MessageIdAdv stored) {
        return new Sent(
            TopicTemplate.partition(topic, stored.getPartitionIndex()),
            new Position(stored.getLedgerId(), stored.getEntryId()),
            null);
      }
      // Some failures end a producer for good.
      if (!producer.isConnected()) {
        broken = true;
      }
      return new Sent(topic, null, producers.faults.notConfirmed(failure));
    }
  }
}
