package dev.hopover.consumer;

import static java.util.Objects.requireNonNullElse;

import com.rabbitmq.client.AMQP;
import dev.hopover.Stamp;
import dev.hopover.brokers.PropertyMapping;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a copy carries beside its payload, alike from both brokers.
 *
 * @param properties without Hopover's own headers
 */
record Contents(
    AMQP.BasicProperties properties, @Nullable String routingKey, @Nullable String orderingKey) {
  Contents {
    Map<String, Object> headers =
        new HashMap<>(requireNonNullElse(properties.getHeaders(), Map.of()));
    headers
        .keySet()
        .removeIf(
            name ->
                name.equals(Stamp.HEADER)
                    || name.startsWith(Stamp.HEADER + '-')
                    || name.equals(PropertyMapping.ROUTING_KEY));
    headers.replaceAll((name, value) -> PropertyMapping.isText(value) ? value.toString() : value);
    properties = properties.builder().headers(headers).build();
  }
}
