package dev.hopover.migration.backlog;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.hopover.brokers.Connections;
import dev.hopover.config.PulsarSettings;
import dev.hopover.evidence.Position;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.pulsar.client.api.ConsumerCryptoFailureAction;
import org.apache.pulsar.client.api.Message;
import org.apache.pulsar.client.api.MessageIdAdv;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.Reader;
import org.apache.pulsar.client.impl.MessageIdImpl;
import org.apache.pulsar.client.impl.MessageImpl;
import org.apache.pulsar.common.api.proto.MessageMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Reads a subscription's unacked entries through a non-durable reader, which shares nothing with
 * the subscription. Only reading shows due times, and tells a chunk from a message. Thread-safe.
 */
final class EntryReader implements AutoCloseable {
  private static final int PROMPT_MILLIS = 250;
  private static final int PATIENT_MILLIS = 10_000;
  private static final long PREFETCH_BYTES = 4 << 20;
  private static final int MAX_PREFETCH = 5_000;

  /** Past this many acked entries in a row, a new reader is cheaper than reading on. */
  private static final int MAX_SKIPPED = 1_000;

  private final PulsarSettings settings;
  private @Nullable PulsarClient client;

  EntryReader(PulsarSettings settings) {
    this.settings = settings;
  }

  /**
   * May return fewer than the cursor has: reading stops at the limits, and the broker passes no
   * markers or aborted transactions to a reader.
   */
  List<Entry> read(String topic, Cursor cursor, long limit, BooleanSupplier hasTime) {
    List<Entry> entries = new ArrayList<>();
    long left = limit;
    Position wanted = cursor.unacked().first();
    try {
      while (wanted != null && left > 0 && hasTime.getAsBoolean()) {
        try (Reader<byte[]> reader = open(topic, wanted, cursor.entryBytes())) {
          int skipped = 0;
          while (wanted != null && skipped < MAX_SKIPPED && left > 0 && hasTime.getAsBoolean()) {
            Entry entry = nextEntry(reader);
            if (entry == null) {
              return entries;
            }
            left -= entry.chunks();
            // After a reconnect, a reader may repeat itself.
            if (entry.position().compareTo(wanted) < 0) {
              skipped++;
              continue;
            }
            if (cursor.unacked().contains(entry.position())) {
              entries.add(entry);
            }
            wanted = cursor.unacked().next(entry.position());
            skipped = 0;
          }
        }
      }
    } catch (PulsarClientException.NotAllowedException
        | PulsarClientException.AuthorizationException
        | PulsarClientException.ConsumerBusyException
        | PulsarClientException.TopicDoesNotExistException refused) {
      // Such as a topic at its limit of subscriptions. What was not read is labelled.
      return entries;
    } catch (IOException e) {
      throw Connections.unreachable(settings, e);
    }
    return entries;
  }

  @Override
  public synchronized void close() {
    if (client != null) {
      Connections.close(client);
    }
  }

  private synchronized PulsarClient client() {
    if (client == null) {
      client = Connections.pulsar(settings);
    }
    return client;
  }

  private Reader<byte[]> open(String topic, Position start, long entryBytes)
      throws PulsarClientException {
    return client()
        .newReader()
        .topic(topic)
        .subscriptionRolePrefix("hopover-backlog")
        .startMessageId(new MessageIdImpl(start.ledger(), start.entry(), -1))
        .startMessageIdInclusive()
        .receiverQueueSize((int) Math.min(MAX_PREFETCH, 1 + PREFETCH_BYTES / (1 + entryBytes)))
        // Only the metadata matters, and that is never encrypted.
        .cryptoFailureAction(ConsumerCryptoFailureAction.CONSUME)
        .create();
  }

  /** A batch is known from its first message. */
  private static @Nullable Entry nextEntry(Reader<byte[]> reader) throws PulsarClientException {
    while (true) {
      Message<byte[]> message = reader.readNext(PROMPT_MILLIS, MILLISECONDS);
      if (message == null && reader.hasMessageAvailable()) {
        message = reader.readNext(PATIENT_MILLIS, MILLISECONDS);
      }
      if (message == null) {
        return null;
      }
      MessageIdAdv id = (MessageIdAdv) message.getMessageId();
      if (id.getBatchIndex() <= 0) {
        // The public interface has neither the delivery time nor the number of chunks.
        MessageMetadata metadata = ((MessageImpl<?>) message).getMessageBuilder();
        return new Entry(
            new Position(id.getLedgerId(), id.getEntryId()),
            metadata.getNumMessagesInBatch(),
            metadata.hasNumChunksFromMsg() ? Math.max(1, metadata.getNumChunksFromMsg()) : 1,
            message.getPublishTime(),
            metadata.hasDeliverAtTime() ? metadata.getDeliverAtTime() : 0);
      }
    }
  }
}
