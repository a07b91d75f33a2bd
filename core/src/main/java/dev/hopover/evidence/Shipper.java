package dev.hopover.evidence;

import dev.hopover.Complaint;
import dev.hopover.HopoverException;
import dev.hopover.Threads;
import dev.hopover.brokers.Connections;
import dev.hopover.config.Shipping;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClient;
import org.jspecify.annotations.Nullable;

/**
 * Sends a journal's blocks to a Pulsar topic as they are written. The files are its buffer, so an
 * outage costs no memory, and it has a thread and a client of its own.
 */
final class Shipper {
  private static final Duration INTERVAL = Duration.ofMillis(200);
  private static final Duration LAST_CALL = Duration.ofSeconds(5);
  private static final int SEND_SECONDS = 10;

  private final Shipping shipping;
  private final Path directory;
  private final long journal;
  private final Trail own;
  private final Complaint complaint = new Complaint(Shipper.class);
  private final Thread hook;
  private final Threads.Repeating thread;
  private @Nullable List<Trail> inherited;
  private volatile @Nullable PulsarClient client;
  private volatile boolean closed;
  private @Nullable Producer<byte[]> producer;

  /** On SIGTERM it flushes and ships, whether or not the application closes anything. */
  Shipper(Shipping shipping, Path directory, long journal, Runnable flush) {
    this.shipping = shipping;
    this.directory = directory;
    this.journal = journal;
    own = new Trail(directory, journal);
    hook =
        Threads.named("last-shipment")
            .newThread(
                () ->
                    Threads.within(
                        "ship",
                        LAST_CALL,
                        () -> {
                          flush.run();
                          ship(false);
                        }));
    Runtime.getRuntime().addShutdownHook(hook);
    thread = Threads.repeat("ship", INTERVAL, () -> ship(false));
  }

  /** Ships the rest, within a limit. Call it after the journal's last block. */
  void close() {
    Threads.within(
        "ship",
        LAST_CALL,
        () -> {
          thread.close();
          ship(true);
        });
    closed = true;
    if (client != null) {
      Connections.close(client);
    }
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException ignored) {
      // The JVM is shutting down, and the hook has run or is running.
    }
  }

  private synchronized void ship(boolean last) {
    if (closed) {
      return;
    }
    try {
      own.follow(this::send);
      if (last) {
        own.forget();
        closed = true;
      } else if (Files.exists(directory)) {
        inherit();
      }
      complaint.withdraw();
    } catch (IOException | HopoverException e) {
      complaint.make(
          "Cannot ship evidence to {} ({}); it waits in {}",
          shipping.topic(),
          HopoverException.reason(e),
          directory);
      discardProducer();
    }
  }

  private void inherit() throws IOException {
    if (inherited == null) {
      inherited = Trail.leftIn(directory, journal);
    }
    for (Iterator<Trail> trails = inherited.iterator(); trails.hasNext(); trails.remove()) {
      Trail trail = trails.next();
      trail.follow(this::send);
      trail.forget();
    }
  }

  private void send(JournalChunk chunk) throws IOException {
    if (closed) {
      throw new IOException("the journal is closed");
    }
    if (client == null) {
      client = Connections.pulsar(shipping.pulsar());
    }
    if (producer == null) {
      producer =
          Connections.producer(client, shipping.topic(), Shipping.SUBSCRIPTION)
              .sendTimeout(SEND_SECONDS, TimeUnit.SECONDS)
              .create();
    }
    producer.newMessage().key(Long.toHexString(chunk.journal())).value(chunk.encode()).send();
  }

  /** Some failures end a producer for good. */
  @SuppressWarnings("FutureReturnValueIgnored") // It is replaced whether or not it closes.
  private void discardProducer() {
    if (producer != null) {
      producer.closeAsync();
      producer = null;
    }
  }
}
