package dev.hopover.migration;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.config.Config;
import dev.hopover.config.Setting;
import dev.hopover.evidence.Event;
import dev.hopover.evidence.MessageEvent.Received;
import dev.hopover.evidence.StoredJournal;
import dev.hopover.flags.FlagStore;
import dev.hopover.flags.RouteStages;
import dev.hopover.migration.admin.Namespaces;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.runs.BrokerControl;
import dev.hopover.migration.runs.Run;
import dev.hopover.migration.runs.Scenario;
import dev.hopover.migration.shadow.Shadowing;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.publisher.Message;
import dev.hopover.reports.Comparison;
import dev.hopover.reports.Report;
import dev.hopover.reports.Report.CustomerResult;
import dev.hopover.reports.Selection;
import dev.hopover.sandbox.Endpoints;
import dev.hopover.sandbox.Sandbox;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.yaml.snakeyaml.Yaml;

/** One test's production-like set-up on the shared sandbox: a route, its flags and its evidence. */
public final class Deployment implements AutoCloseable {
  public static final String SUBSCRIPTION = "service";
  static final String TWO_SUBSCRIBERS =
      "rabbitmq: { queue: null, exchange: ROUTE, exchange-type: fanout }, pulsar: { subscription: null }, subscribers: { mailer: { queue: ROUTE.mailer }, audit: { queue: ROUTE.audit } }, ";

  public final String route = "r" + UUID.randomUUID().toString().substring(0, 8);
  final Path file;
  public final Config config;
  public final PulsarAdministration pulsar;

  /** The settings are laid over the route's, in YAML's flow style, with ROUTE for its name. */
  public Deployment(Endpoints endpoints, Path directory, String settings) throws IOException {
    String brokers =
"""
rabbitmq: { uri: "%s", management: "%s", statistics-interval: %dms }
pulsar: { service: "%s", admin: "%s" }
"""
            .formatted(
                endpoints.amqp(),
                endpoints.management(),
                Sandbox.STATISTICS_INTERVAL.toMillis(),
                endpoints.pulsar(),
                endpoints.admin());
    Setting section =
        yaml("rabbitmq: { queue: 'ROUTE.{customer}', declare: true }, pulsar: { topic: 'public/ROUTE/{customer}', subscription: service }")
            .with(yaml(settings));
    file =
        Files.writeString(
            directory.resolve("hopover.yaml"),
            brokers + new Yaml().dump(Map.of("routes", Map.of(route, section.toPlain()))));
    config = Config.load(file);
    pulsar = new PulsarAdministration(config.pulsar());
    new Namespaces(config, pulsar).prepareAll();
    FlagStore.of(config).create();
  }

  public void startAllIn(Stage stage) {
    FlagStore.of(config)
        .update(
            flags ->
                new FlagStore.Update(
                    flags.with(route, new RouteStages(Map.of(), 0, stage)), List.of()));
  }

  public void publish(int each, String... customers) {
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

  public String topic(Role role, String customer) {
    return config.route(route).topic().render(role, Map.of("customer", customer));
  }

  /** Into the folder "out" beside the configuration. */
  Run.Outcome run(Scenario scenario, Run.Ending ending) throws InterruptedException {
    return new Run(scenario, ending, BrokerControl.NONE, line -> {})
        .on(file, file.resolveSibling("out"));
  }

  /** In order of time. */
  List<Received> receipts() {
    List<Event> events = new ArrayList<>();
    StoredJournal.findAll(config.evidence()).forEach(journal -> journal.read(events::add));
    return events.stream()
        .filter(Received.class::isInstance)
        .map(Received.class::cast)
        .sorted(Comparator.comparingLong(Received::at))
        .toList();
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

  private Setting yaml(String keys) {
    return Setting.read(
        "test",
        new ByteArrayInputStream(("{" + keys + "}").replace("ROUTE", route).getBytes(UTF_8)));
  }
}
