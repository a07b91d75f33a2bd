package dev.hopover.brokers;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.rabbitmq.client.ConnectionFactory;
import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.UnreachableException;
import dev.hopover.config.Addresses;
import dev.hopover.config.RabbitSettings;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where RabbitMQ's management API is, how to sign in, and how to read from it. */
public final class RabbitHttp {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private final RabbitSettings settings;
  private final URI management;
  private final String vhost;
  private final String user;
  private final String password;
  private @Nullable HttpClient client;

  /** Signs in as the management address says, or else as the AMQP one does. */
  public RabbitHttp(RabbitSettings settings) {
    if (settings.management() == null) {
      throw new BadInputException(
          "this needs RabbitMQ's management API; set rabbitmq.management, like http://host:15672");
    }
    this.settings = settings;
    management = settings.management();
    ConnectionFactory amqp = Connections.factory(settings);
    String[] login =
        management.getUserInfo() == null
            ? new String[] {amqp.getUsername(), amqp.getPassword()}
            : management.getUserInfo().split(":", 2);
    user = login[0];
    password = login.length > 1 ? login[1] : "";
    vhost = amqp.getVirtualHost();
  }

  /** Ends with a slash. */
  public String api() {
    return Addresses.withoutCredentials(management)
        + management.getRawPath().replaceFirst("(/api)?/*$", "")
        + "/api/";
  }

  public String vhost() {
    return vhost;
  }

  public String user() {
    return user;
  }

  public String password() {
    return password;
  }

  public HttpRequest.Builder signed(HttpRequest.Builder request) {
    return request
        .timeout(TIMEOUT)
        .setHeader(
            "Authorization",
            "Basic " + Base64.getEncoder().encodeToString((user + ':' + password).getBytes(UTF_8)));
  }

  /** Without their statistics, which cost the broker far more. */
  public List<String> queueNames() {
    return get("queues/" + encode(vhost) + "?columns=name&disable_stats=true")
        .findValuesAsText("name");
  }

  /** As one part of a path. */
  public static String encode(String name) {
    return URLEncoder.encode(name, UTF_8).replace("+", "%20");
  }

  public synchronized JsonNode get(String path) {
    URI address = URI.create(api() + path);
    if (client == null) {
      client = Connections.http(settings.tls());
    }
    try {
      HttpResponse<byte[]> response =
          client.send(
              signed(HttpRequest.newBuilder(address)).build(),
              HttpResponse.BodyHandlers.ofByteArray());
      if (response.statusCode() != HttpURLConnection.HTTP_OK) {
        throw new IOException("HTTP " + response.statusCode());
      }
      return new ObjectMapper().readTree(response.body());
    } catch (IOException e) {
      throw failure(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure(e);
    }
  }

  public UnreachableException failure(Exception cause) {
    return new UnreachableException(
        cause,
        "cannot use RabbitMQ's management API at %s (%s); check that the plugin runs, that the user has a management tag, and rabbitmq.management",
        Addresses.withoutCredentials(management),
        HopoverException.reason(cause));
  }
}
