package dev.hopover.brokers;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.config.Addresses;
import dev.hopover.config.Config;
import dev.hopover.config.PulsarSettings;
import dev.hopover.config.RabbitSettings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.PulsarClientException;
import org.apache.pulsar.client.api.SizeUnit;

/** Opens clients with the settings that Hopover relies on. */
public final class Connections {
  private static final int TIMEOUT_MILLIS = 10_000;
  private static final int HEARTBEAT_SECONDS = 15;

  private Connections() {}

  /**
   * Connects without automatic recovery, which renumbers confirms and forgets the open ones.
   *
   * @param socketSeen gets the socket, closing which is the only way out of a blocked write
   */
  public static Connection rabbitmq(
      RabbitSettings settings, String name, Consumer<Socket> socketSeen) {
    try {
      ConnectionFactory factory = factory(settings);
      factory.setSocketConfigurator(factory.getSocketConfigurator().andThen(socketSeen::accept));
      return factory.newConnection(name);
    } catch (IOException | TimeoutException e) {
      throw new UnreachableException(
          e,
          "cannot connect to RabbitMQ at %s (%s); check that it runs, and rabbitmq.uri",
          settings,
          HopoverException.reason(e));
    }
  }

  /** The user, password and virtual host that the address stands for. */
  public static ConnectionFactory factory(RabbitSettings settings) {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setAutomaticRecoveryEnabled(false);
    factory.setConnectionTimeout(TIMEOUT_MILLIS);
    factory.setChannelRpcTimeout(2 * TIMEOUT_MILLIS);
    factory.setRequestedHeartbeat(HEARTBEAT_SECONDS);
    factory.setThreadFactory(Threads.named("amqp"));
    try {
      if (settings.uri().getScheme().equals("amqps")) {
        // Left to setUri, some client versions trust any certificate.
        factory.useSslProtocol(SSLContext.getDefault());
        factory.enableHostnameVerification();
      }
      factory.setUri(settings.uri());
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new BadInputException(
          "rabbitmq.uri is not usable; check its query and its percent-encoding");
    }
    if (factory.getVirtualHost().isEmpty()) {
      factory.setVirtualHost(ConnectionFactory.DEFAULT_VHOST);
    }
    return factory;
  }

  /**
   * The client connects on first use.
   *
   * @param memoryLimit in bytes; 0 if the caller bounds the memory itself
   */
  @SuppressWarnings(
      "deprecation") // Only so can the statistics, with a timer for each topic, be turned off.
  public static PulsarClient pulsar(PulsarSettings settings, long memoryLimit) {
    try {
      return PulsarClient.builder()
          .serviceUrl(settings.service())
          .memoryLimit(memoryLimit, SizeUnit.BYTES)
          .enableTlsHostnameVerification(true)
          .connectionTimeout(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
          .operationTimeout(2 * TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)
          .maxBackoffInterval(5, TimeUnit.SECONDS)
          .statsInterval(0, TimeUnit.SECONDS)
          .build();
    } catch (PulsarClientException e) {
      throw unreachable(settings, e);
    }
  }

  /**
   * Does not wait: the client idles for seconds before its threads end, even with nothing to send.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // Nothing can be done about a failure to close.
  public static void close(PulsarClient client) {
    client.closeAsync();
  }

  /** Fails at once if a broker takes no connection, where the Pulsar client would keep trying. */
  public static void check(Config config) {
    rabbitmq(config.rabbitmq(), "hopover check", socket -> {}).abort();
    IOException failure = null;
    for (URI host : Addresses.pulsar(config.pulsar().service())) {
      try (Socket socket = new Socket()) {
        int defaultPort = host.getScheme().equals("pulsar") ? 6650 : 6651;
        socket.connect(
            new InetSocketAddress(
                host.getHost(), host.getPort() < 0 ? defaultPort : host.getPort()),
            TIMEOUT_MILLIS);
        return;
      } catch (IOException e) {
        failure = e;
      }
    }
    throw unreachable(config.pulsar(), requireNonNull(failure));
  }

  public static UnreachableException unreachable(PulsarSettings settings, Throwable cause) {
    return new UnreachableException(
        cause,
        "cannot use Pulsar at %s (%s); check that it runs, and pulsar.service",
        settings.service(),
        HopoverException.reason(cause));
  }
}
