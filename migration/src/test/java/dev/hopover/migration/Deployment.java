package dev.hopover.migration;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.config.Config;
import dev.hopover.flags.FlagStore;
import dev.hopover.flags.RouteStages;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.shadow.Shadowing;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.publisher.Message;
import dev.hopover.reports.Comparison;
import dev.hopover.reports.Report;
import dev.hopover.reports.Report.CustomerResult;
import dev.hopover.reports.Selection;
import dev.hopover.sandbox.Endpoints;
import dev.hopover.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One test's production-like set-up on the shared sandbox: a route, its flags and its evidence. */
final class Deployment implements AutoCloseable {
  static final String SUBSCRIPTION = "service";

  final String route = "r" + UUID.randomUUID().toString().substring(0, 8);
  final Path file;
  final Config config;
  final PulsarAdministration pulsar;

  /** The settings are more keys of the route, in YAML's flow style. */
  Deployment(Endpoints endpoints, Path directory, String settings) throws IOException {
    file =
        Files.writeString(
            directory.resolve("hopover.yaml"),
            """
        rabbitmq: { uri: "%s", management: "%s", statistics-interval: %dms }
        pulsar: { service: "%s", admin: "%s" }
        routes:
          ROUTE: { rabbitmq: { queue: "ROUTE.{customer}", declare: true },
            pulsar: { topic: "public/ROUTE/{customer}", subscription: service }, %s }
        """
                .replace("ROUTE", route)
                .formatted(
                    endpoints.amqp(),
                    endpoints.management(),
                    Sandbox.STATISTICS_INTERVAL.toMillis(),
                    endpoints.pulsar(),
                    endpoints.admin(),
                    settings));
    config = Config.load(file);
    pulsar = new PulsarAdministration(config.pulsar());
    pulsar.prepareAllNamespaces(config);
    FlagStore.of(config).create();
  }

  void startAllIn(Stage stage) {
    FlagStore.of(config)
        .update(
            flags ->
                new FlagStore.Update(
                    flags.with(route, new RouteStages(Map.of(), 0, stage)), List.of()));
  }

  void publish(int each, String... customers) {
    try (DualPublisher publisher = DualPublisher.open(file)) {
      Stream.of(customers)
          .flatMap(
              customer ->
                  IntStream.range(0, each)
                      .mapToObj(
                          i ->
                              publisher.publish(
                                  Message.to(route, customer)
                                      .payload(("m" + i).getBytes(UTF_8))
                                      .build())))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  void shadowUntilIdle() throws InterruptedException {
    try (Shadowing shadowing = Shadowing.start(config, pulsar)) {
      shadowing.awaitIdle(() -> false);
    }
  }

  String topic(Role role, String customer) {
    return config.route(route).topic().render(role, Map.of("customer", customer));
  }

  Report report() {
    return Comparison.report(config, Selection.ALL);
  }

  static CustomerResult row(Report report, String customer) {
    return report.customers().stream()
        .filter(row -> row.customer().equals(customer))
        .findFirst()
        .orElseThrow();
  }

  @Override
  public void close() {
    pulsar.close();
  }
}
