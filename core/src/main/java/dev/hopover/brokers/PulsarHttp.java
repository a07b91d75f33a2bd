package dev.hopover.brokers;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.hopover.HopoverException;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.config.Addresses;
import dev.hopover.config.PulsarSettings;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.pulsar.client.api.Authentication;
import org.apache.pulsar.client.api.AuthenticationDataProvider;
import org.apache.pulsar.client.api.PulsarClientException;
import org.jspecify.annotations.Nullable;

/**
 * The few calls of Pulsar's admin API that a library needs, without the admin client. Thread-safe.
 */
public final class PulsarHttp {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);
  private static final int MAX_REDIRECTS = 5;
  private static final int TEMPORARY_REDIRECT = 307;
  private static final ObjectMapper JSON = new ObjectMapper();

  private final PulsarSettings settings;
  private @Nullable Session session;

  public PulsarHttp(PulsarSettings settings) {
    this.settings = settings;
  }

  /** Creates what the path names, unless it exists. */
  public CompletableFuture<Void> create(String path, Object body) {
    return call(
            "create",
            path,
            "PUT",
            HttpRequest.BodyPublishers.ofString(JSON.valueToTree(body).toString()))
        .thenAccept(answer -> {});
  }

  public List<String> namespaces(String tenant) {
    String answer =
        Threads.result(
            call("list", "namespaces/" + tenant, "GET", HttpRequest.BodyPublishers.noBody()));
    try {
      return List.of(JSON.readValue(answer, String[].class));
    } catch (JsonProcessingException e) {
      throw failure("list", "namespaces/" + tenant, e);
    }
  }

  private CompletableFuture<String> call(
      String verb, String path, String method, HttpRequest.BodyPublisher body) {
    URI admin = settings.requireAdmin();
    URI address =
        URI.create(
            Addresses.withoutCredentials(admin)
                + admin.getRawPath().replaceFirst("/*$", "/admin/v2/")
                + path);
    return send(address, method, body, MAX_REDIRECTS)
        .handle(
            (response, failure) -> {
              if (failure == null
                  && (response.statusCode() / 100 == 2
                      || response.statusCode() == HttpURLConnection.HTTP_CONFLICT)) {
                return response.body();
              }
              throw failure(
                  verb,
                  path,
                  failure != null
                      ? failure
                      : new IOException("HTTP " + response.statusCode() + " " + response.body()));
            });
  }

  /**
   * A broker sends a call on to the topic's owner. The JDK would follow without the credentials.
   */
  private CompletableFuture<HttpResponse<String>> send(
      URI address, String method, HttpRequest.BodyPublisher body, int redirects) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(address)
            .timeout(TIMEOUT)
            .header("Content-Type", "application/json")
            .method(method, body);
    try {
      Session open = session();
      AuthenticationDataProvider credentials = open.login().getAuthData(address.getHost());
      if (credentials.hasDataForHttp()) {
        credentials
            .getHttpHeaders()
            .forEach(header -> request.setHeader(header.getKey(), header.getValue()));
      }
      return open.client()
          .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
          .thenCompose(
              response ->
                  response
                      .headers()
                      .firstValue("Location")
                      .map(address::resolve)
                      .filter(next -> response.statusCode() == TEMPORARY_REDIRECT && redirects > 0)
                      .filter(
                          next ->
                              next.getScheme().equals("https")
                                  || address.getScheme().equals("http"))
                      .map(next -> send(next, method, body, redirects - 1))
                      .orElse(CompletableFuture.completedFuture(response)));
    } catch (IllegalArgumentException e) {
      // Not its message, which quotes the header.
      return CompletableFuture.failedFuture(new IOException("the token is not one line of text"));
    } catch (Exception e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private synchronized Session session() throws PulsarClientException {
    if (session == null) {
      Authentication login = settings.authentication();
      login.start();
      session = new Session(Connections.http(settings.tls()), login);
    }
    return session;
  }

  private UnreachableException failure(String verb, String path, Throwable cause) {
    return new UnreachableException(
        cause,
        "cannot %s %s through Pulsar's admin API at %s (%s); check pulsar.admin, that the tenant exists, and that the login may manage it",
        verb,
        path,
        Addresses.withoutCredentials(settings.requireAdmin()),
        HopoverException.reason(cause));
  }

  private record Session(HttpClient client, Authentication login) {}
}
