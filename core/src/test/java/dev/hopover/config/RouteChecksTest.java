package dev.hopover.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hopover.BadInputException;
import dev.hopover.config.RabbitRoute.QueueType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Settings that would misbehave in silence, laid over a route that is sound. */
class RouteChecksTest {
  private static final String FILE =
      """
      rabbitmq: { uri: "amqp://127.0.0.1" }
      pulsar: { service: "pulsar://127.0.0.1", admin: "http://127.0.0.1" }
      routes:
        email: { rabbitmq: { queue: "email.{customer}", RABBITMQ }, pulsar: { topic: "t/n/{customer}", subscription: s, PULSAR }, ROUTE }
      """;
  private static final String FAN_OUT =
      """
      rabbitmq: { uri: "amqp://127.0.0.1" }
      pulsar: { service: "pulsar://127.0.0.1" }
      routes:
        events: { rabbitmq: { exchange: events, %s }, pulsar: { topic: t/n/x }, subscribers: { %s } }
      """;

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "type: failover | max-delay: 1h | type failover delivers a delayed message at once",
        "type: Exclusive | max-delay: 1h | type exclusive delivers a delayed message at once",
        "ack: cumulative | '' | type shared takes no cumulative ack",
        "ack: cumulative, type: Key_Shared | '' | type key-shared takes no cumulative ack",
        "type: failover, ack: cumulative | rate-limit: 5/s | holds back the cumulative ack",
        "ttl: 59m | max-delay: 1h | raise pulsar.ttl above max-delay",
        "ttl: 1h | max-delay: 1h | raise pulsar.ttl above max-delay",
        "type: shared | ordered: true | spreads one key over its consumers",
        "batch-index-ack: false | batching: true | a nack brings back its whole batch",
        "type: failover | shadow: { nack-rate: 1% } | one nack brings back all that is unacked",
        "'' | ordered: true, rate-limit: 5/s | behind later ones with its key"
      })
  void isRefusedWithItsReasonExceptInADrill(String pulsar, String route, String reason)
      throws IOException {
    assertThatThrownBy(() -> load(file("", pulsar, route)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("hopover.yaml:4: routes.email: ", reason);

    String drill = file("", pulsar, "drill: true, " + route);
    assertThatThrownBy(() -> load(drill)).hasMessageContaining("only a run's scenario");
    assertThat(load(drill + "rehearsal: run\n").route("email").drill()).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "'' | a: { bindings: 'order.*' } | takes * and # as plain text",
        "exchange-type: fanout | a: { bindings: order } | a fanout exchange ignores bindings",
        "exchange-type: topic | a: { bindings: order }, b: {} | to every subscriber or to none",
        "delay-queue: later | a: { bindings: order } | replaces the routing key",
        "declare: true, exchange-type: fanout | a: { queue: 'a.{customer}' } | every queue of 'a' would get every message",
        "declare: true | a: { queue: 'a.{customer}', bindings: ['{customer}.x', y] } | every queue of 'a' would get every message"
      })
  void bindingsThatCannotWorkAreRefused(String rabbitmq, String subscribers, String reason) {
    assertThatThrownBy(() -> load(FAN_OUT.formatted(rabbitmq, subscribers)))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(reason);
  }

  @Test
  void whatHopoverHasToCreateNeedsTheAdminAddress() {
    assertThatThrownBy(
            () -> load(file("", "partitions: 2", "").replace(", admin: \"http://127.0.0.1\"", "")))
        .hasMessageContaining("needs pulsar.admin");
  }

  @Test
  void routesInOneNamespaceHaveOneTtl() {
    String other =
        "  push: { rabbitmq: { queue: q }, pulsar: { topic: t/n/push, subscription: s } }\n";
    assertThatThrownBy(
            () -> load(file("", "ttl: 1h", "").replace("t/n/{customer}", "t/n/email") + other))
        .hasMessageContaining("share a namespace");
  }

  @Test
  void aCustomerCannotBeAWildcard() throws IOException {
    Route route =
        load(FAN_OUT.formatted("exchange-type: topic", "a: { bindings: '{customer}.order' }"))
            .route("events");

    assertThat(route.boundTo("a#b.order", Map.of("customer", "a#b"))).containsExactly("a");
    assertThatThrownBy(() -> route.boundTo("#.order", Map.of("customer", "#")))
        .hasMessageContaining("wildcard");
  }

  @Test
  void readsRetriesAndRatesAsPeopleWriteThem() throws IOException {
    Route route =
        load(file(
                "queue-type: Quorum",
                "",
                "retry: { backoff: 2s, multiplier: 3, max-backoff: 1 min }, rate-limit: '3,000 / min'"))
            .route("email");

    assertThat(IntStream.of(1, 2, 4, 5, 999).mapToObj(route.retry()::pauseAfter))
        .extracting(Duration::toSeconds)
        .containsExactly(2L, 6L, 54L, 60L, 60L);
    assertThat(route.rateLimit()).isEqualTo(50);
    assertThat(route.rabbitmq().queueType()).isEqualTo(QueueType.QUORUM);
  }

  private static String file(String rabbitmq, String pulsar, String route) {
    return FILE.replace("RABBITMQ", rabbitmq).replace("PULSAR", pulsar).replace("ROUTE", route);
  }

  private Config load(String text) throws IOException {
    return Config.load(Files.writeString(directory.resolve("hopover.yaml"), text));
  }
}
