package dev.hopover.config;

import java.net.URI;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How to reach RabbitMQ.
 *
 * @param statisticsInterval the longer of the broker's collect_statistics_interval and its finest
 *     sample retention step, which bounds how stale the management API's counts are
 */
public record RabbitSettings(URI uri, @Nullable URI management, Duration statisticsInterval) {
  static final Duration DEFAULT_STATISTICS_INTERVAL = Duration.ofSeconds(5);

  public static RabbitSettings of(String uri, String management) {
    return new RabbitSettings(
        Addresses.amqp(uri), Addresses.http(management), DEFAULT_STATISTICS_INTERVAL);
  }

  /** The address without its credentials. */
  @Override
  public String toString() {
    return Addresses.withoutCredentials(uri);
  }
}
