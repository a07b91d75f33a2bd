package dev.hopover.migration.admin;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.http.client.Client;
import com.rabbitmq.http.client.ClientParameters;
import com.rabbitmq.http.client.JdkHttpClientHttpLayer;
import com.rabbitmq.http.client.domain.ConsumerDetails;
import com.rabbitmq.http.client.domain.OverviewResponse;
import com.rabbitmq.http.client.domain.QueueInfo;
import dev.hopover.UnreachableException;
import dev.hopover.brokers.RabbitHttp;
import dev.hopover.config.RabbitSettings;
import java.io.IOException;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** RabbitMQ's management API, for the configured virtual host. Thread-safe. */
public final class RabbitManagement {
  private final RabbitHttp http;
  private final String vhost;
  private final Client client;

  public RabbitManagement(RabbitSettings settings) {
    http = new RabbitHttp(settings);
    vhost = http.vhost();
    try {
      client =
          new Client(
              new ClientParameters()
                  .url(http.api())
                  .username(http.user())
                  .password(http.password())
                  .httpLayerFactory(
                      JdkHttpClientHttpLayer.configure()
                          .clientBuilderConsumer(
                              builder -> builder.sslContext(settings.tls().context()))
                          .requestBuilderConsumer(http::signed)
                          .create()));
    } catch (IOException | URISyntaxException e) {
      throw http.failure(e);
    }
  }

  public OverviewResponse overview() {
    return call(client::getOverview);
  }

  public List<QueueInfo> queues() {
    return call(() -> client.getQueues(vhost));
  }

  public List<ConsumerDetails> consumers() {
    return call(() -> client.getConsumers(vhost));
  }

  public void declareQueue(String name, Map<String, Object> arguments) {
    call(
        () -> {
          client.declareQueue(vhost, name, new QueueInfo(true, false, false, arguments));
          return name;
        });
  }

  /** Deletes the queues and exchanges with such names. */
  public void deleteAll(Predicate<String> doomed) {
    call(
        () -> {
          queues().stream()
              .filter(queue -> doomed.test(queue.getName()))
              .forEach(queue -> client.deleteQueue(vhost, queue.getName()));
          client.getExchanges(vhost).stream()
              .filter(exchange -> doomed.test(exchange.getName()))
              .forEach(exchange -> client.deleteExchange(vhost, exchange.getName()));
          return doomed;
        });
  }

  private <T> T call(Supplier<@Nullable T> call) {
    try {
      return requireNonNull(call.get());
    } catch (NullPointerException notFound) {
      // The client turns a 404 into null, on which some of its own methods then trip.
      throw http.failure(new IOException("no such virtual host, or not that API"));
    } catch (RuntimeException e) {
      // The client wraps most failures in a bare RuntimeException.
      throw e instanceof UnreachableException ? e : http.failure(e);
    }
  }
}
