package dev.hopover.migration.relay;

import dev.hopover.BadInputException;
import dev.hopover.Stamp;
import dev.hopover.brokers.Contents;
import dev.hopover.migration.backlog.UnackedReader;
import org.apache.pulsar.client.api.Message;
import org.jspecify.annotations.Nullable;

public record PulsarParcel(Message<byte[]> message, @Nullable Stamp stamp) implements Parcel {
  PulsarParcel(Message<byte[]> message) {
    this(message, Contents.stampOf(message));
  }

  @Override
  public byte[] payload() {
    return Contents.payloadOf(message);
  }

  @Override
  public @Nullable String header(String name) {
    return message.getProperty(name);
  }

  @Override
  public Contents contents() {
    if (message.getEncryptionCtx().isPresent()) {
      throw new BadInputException("they are encrypted, and Hopover has no key");
    }
    return Contents.of(message);
  }

  /** In epoch milliseconds; 0 unless it is delayed. */
  public long deliverAt() {
    return UnackedReader.deliverAt(message);
  }
}
