package dev.hopover.migration.admin;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.http.client.Client;
import com.rabbitmq.http.client.ClientParameters;
import com.rabbitmq.http.client.JdkHttpClientHttpLayer;
import com.rabbitmq.http.client.domain.ConsumerDetails;
import com.rabbitmq.http.client.domain.QueueInfo;
import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.UnreachableException;
import dev.hopover.brokers.Connections;
import dev.hopover.config.Addresses;
import dev.hopover.config.RabbitSettings;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** RabbitMQ's management API, for the configured virtual host. Thread-safe. */
public final class RabbitManagement {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final String address;
  private final String vhost;
  private final Client client;

  /** Signs in as the management address says, or else as the AMQP one does. */
  public RabbitManagement(RabbitSettings settings) {
    URI management = settings.management();
    if (management == null) {
      throw new BadInputException(
          "this command needs RabbitMQ's management API; set rabbitmq.management, like http://host:15672");
    }
    ConnectionFactory amqp = Connections.factory(settings);
    String[] login =
        management.getUserInfo() == null
            ? new String[] {amqp.getUsername(), amqp.getPassword()}
            : management.getUserInfo().split(":", 2);
    String password = login.length > 1 ? login[1] : "";
    address = Addresses.withoutCredentials(management);
    vhost = amqp.getVirtualHost();
    try {
      client =
          new Client(
              new ClientParameters()
                  .url(address + management.getRawPath().replaceFirst("(/api)?/*$", "") + "/api/")
                  .username(login[0])
                  .password(password)
                  .httpLayerFactory(
                      JdkHttpClientHttpLayer.configure()
                          .requestBuilderConsumer(
                              request ->
                                  request
                                      .timeout(TIMEOUT)
                                      .setHeader(
                                          "Authorization",
                                          JdkHttpClientHttpLayer.authorization(login[0], password)))
                          .create()));
    } catch (IOException | URISyntaxException e) {
      throw failure(e);
    }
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

  /** Deletes the queues and exchanges whose names begin so. */
  public void deleteAll(String prefix) {
    call(
        () -> {
          queues().stream()
              .filter(queue -> queue.getName().startsWith(prefix))
              .forEach(queue -> client.deleteQueue(vhost, queue.getName()));
          client.getExchanges(vhost).stream()
              .filter(exchange -> exchange.getName().startsWith(prefix))
              .forEach(exchange -> client.deleteExchange(vhost, exchange.getName()));
          return prefix;
        });
  }

  private <T> T call(Supplier<@Nullable T> call) {
    try {
      return requireNonNull(call.get());
    } catch (NullPointerException notFound) {
      // The client turns a 404 into null, on which some of its own methods then trip.
      throw failure(new IOException("no such virtual host, or not that API"));
    } catch (RuntimeException e) {
      // The client wraps most failures in a bare RuntimeException.
      throw e instanceof UnreachableException ? e : failure(e);
    }
  }

  private UnreachableException failure(Exception cause) {
    return new UnreachableException(
        cause,
        "cannot use RabbitMQ's management API at %s (%s); check that the plugin runs, that the user has a management tag, and rabbitmq.management",
        address,
        HopoverException.reason(cause));
  }
}
