package dev.hopover.brokers;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.Words;
import dev.hopover.config.ExchangeType;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Checks and declares destinations, on a channel of its own: an error closes the channel that it
 * happens on, which on a publishing one would cut off every open confirm. Not thread-safe.
 */
public final class Declarer {
  private final Connection connection;
  private final Map<DelayLadder, Integer> levels = new HashMap<>();
  private @Nullable Channel channel;

  public Declarer(Connection connection) {
    this.connection = connection;
  }

  public Channel channel() throws IOException {
    if (channel == null || !channel.isOpen()) {
      channel = connection.createChannel();
    }
    return channel;
  }

  /** Adds the headers that delay a message, and returns the exchange to publish it to. */
  public String delay(DelayLadder ladder, long millis, Map<String, Object> headers)
      throws IOException {
    int topLevel = ladder.steer(millis, headers);
    for (int level = levels.getOrDefault(ladder, 0); level <= topLevel; level++) {
      ladder.declare(this, level);
      levels.put(ladder, level + 1);
    }
    return ladder.exchange(topLevel);
  }

  /** One that exists keeps the type and arguments that its owner gave it. */
  public void queueIfMissing(String name, Map<String, Object> arguments) throws IOException {
    if (!hasQueue(name)) {
      channel().queueDeclare(name, true, false, false, arguments);
    }
  }

  void exchangeIfMissing(String name, ExchangeType type) throws IOException {
    if (!exists(on -> on.exchangeDeclarePassive(name))) {
      channel().exchangeDeclare(name, Words.of(type), true);
    }
  }

  public boolean hasQueue(String name) throws IOException {
    return exists(on -> on.queueDeclarePassive(name));
  }

  private boolean exists(PassiveDeclare declare) throws IOException {
    try {
      declare.run(channel());
      return true;
    } catch (IOException e) {
      if (e.getCause() instanceof ShutdownSignalException signal
          && signal.getReason() instanceof AMQP.Channel.Close close
          && close.getReplyCode() == AMQP.NOT_FOUND) {
        return false;
      }
      throw e;
    }
  }

  private interface PassiveDeclare {
    void run(Channel on) throws IOException;
  }
}
