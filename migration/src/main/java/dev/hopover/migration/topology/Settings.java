package dev.hopover.migration.topology;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * What holds for a queue or an exchange, from its arguments and its policies together.
 *
 * @param values by a policy's keys, which lack the arguments' x-
 * @param sources for a value that comes from a policy, its name
 * @param tied policies of equal priority, of which RabbitMQ applies any one; the first was assumed
 */
public record Settings(Map<String, Object> values, Map<String, String> sources, List<String> tied) {
  public static final String TTL = "message-ttl";
  public static final String DEAD_LETTER_EXCHANGE = "dead-letter-exchange";
  public static final String DEAD_LETTER_KEY = "dead-letter-routing-key";

  public boolean has(String key) {
    return values.containsKey(key);
  }

  public Optional<String> text(String key) {
    return Optional.ofNullable(values.get(key)).map(Object::toString);
  }

  public Optional<Long> number(String key) {
    return text(key)
        .map(text -> (long) NumberUtils.toDouble(text, -1))
        .filter(number -> number >= 0);
  }

  public Optional<Duration> ttl() {
    return number(TTL).map(Duration::ofMillis);
  }

  /** Like " (by the policy 'retry')", or nothing for an argument. */
  public String by(String key) {
    return sources.containsKey(key) ? " (by the policy '" + sources.get(key) + "')" : "";
  }
}
