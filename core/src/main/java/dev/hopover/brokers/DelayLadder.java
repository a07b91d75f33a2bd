package dev.hopover.brokers;

import dev.hopover.Role;
import dev.hopover.config.RabbitRoute.QueueType;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/**
 * Delays of any length from TTL and dead-lettering. RabbitMQ expires only the head of a queue, so
 * with a TTL on each message a short delay waits behind a long one. Here every queue has one TTL,
 * and a message waits in one queue for each decimal digit of its delay: 4.2 s is 4 s, then 200 ms.
 * Headers steer it down the ladder, which leaves its routing key for the target.
 *
 * @param prefix how the names of its queues and exchanges begin
 * @param target the exchange that gets a message when it is due
 * @param type of a live ladder's queues
 */
public record DelayLadder(String prefix, String target, Role role, QueueType type) {
  private static final String HEADER = "hopover-delay-";
  private static final long TICK_MILLIS = 100;
  private static final long SHADOW_RUNG_BYTES = 64 << 20;

  /** Adds the headers for a delay, rounded up to a tick, and returns the level to publish to. */
  int steer(long delayMillis, Map<String, Object> headers) {
    // A forwarded message may bring its last trip's headers; its x-death would look like a cycle.
    headers.keySet().removeIf(name -> name.startsWith(HEADER) || name.equals("x-death"));
    long ticks = (delayMillis + TICK_MILLIS - 1) / TICK_MILLIS;
    for (int level = 0; ; level++, ticks /= 10) {
      headers.put(HEADER + level, Long.toString(ticks % 10));
      if (ticks < 10) {
        return level;
      }
    }
  }

  /** How long a message with these headers has yet to wait once it has left its present queue. */
  public static long millisBelow(long queueTtlMillis, Function<String, @Nullable String> header) {
    long millis = 0;
    int level = 0;
    for (long step = TICK_MILLIS; step * 10 <= queueTtlMillis; step *= 10) {
      millis += step * NumberUtils.toInt(header.apply(HEADER + level++));
    }
    return millis;
  }

  String exchange(int level) {
    return prefix + "level" + level;
  }

  /** Declares one level, which needs those below it. */
  void declare(Declarer declarer, int level) throws IOException {
    declarer
        .channel()
        .exchangeDeclare(
            exchange(level),
            "headers",
            true,
            false,
            level == 0 ? Map.of() : Map.of("alternate-exchange", exchange(level - 1)));
    // Only dead-lettering can reach the default exchange, so the last level has a queue for 0 too.
    for (int digit = level == 0 ? 0 : 1; digit < 10; digit++) {
      long ttl = digit * TICK_MILLIS * (long) Math.pow(10, level);
      Map<String, Object> arguments =
          new HashMap<>(
              role == Role.SHADOW
                  ? OwnQueues.bounded(SHADOW_RUNG_BYTES)
                  : OwnQueues.lossless(type));
      arguments.put("x-message-ttl", ttl);
      arguments.put("x-dead-letter-exchange", level == 0 ? target : exchange(level - 1));
      String queue = prefix + ttl + "ms";
      declarer.queueIfMissing(queue, arguments);
      declarer
          .channel()
          .queueBind(queue, exchange(level), "", Map.of(HEADER + level, Integer.toString(digit)));
    }
  }
}
