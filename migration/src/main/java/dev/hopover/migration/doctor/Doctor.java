package dev.hopover.migration.doctor;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.Connection;
import dev.hopover.Role;
import dev.hopover.brokers.Connections;
import dev.hopover.brokers.PulsarFaults;
import dev.hopover.brokers.RabbitHttp;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.flags.FlagStore;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.admin.Release;
import dev.hopover.migration.doctor.Diagnosis.Status;
import dev.hopover.migration.topology.Definitions;
import dev.hopover.migration.topology.Topology;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.PulsarClientException;
import org.jspecify.annotations.Nullable;

/**
 * Runs every check that the brokers allow. Without {@code fix} it changes nothing, and with it it
 * only creates.
 */
public final class Doctor {
  private static final int LOOKUP_SECONDS = 15;

  private final Config config;
  private final Chart chart;
  private @Nullable Release rabbitRelease;

  private Doctor(Config config, boolean fix) {
    this.config = config;
    chart = new Chart(fix);
  }

  public static Diagnosis examine(Config config, boolean fix) {
    Doctor doctor = new Doctor(config, fix);
    doctor.chart.reach("flag store", doctor::flagStore);
    doctor.chart.examine("evidence folder", doctor::evidenceFolder);
    doctor.rabbitmq();
    doctor.pulsar();
    return doctor.chart.diagnosis();
  }

  private void flagStore() {
    FlagStore store = FlagStore.of(config);
    if (store.isYetToBeMade()) {
      chart.missing(Status.PROBLEM, "the flag store " + store, store::create);
    } else {
      store.load();
    }
  }

  private void evidenceFolder() {
    Path existing = config.evidence().toAbsolutePath();
    while (!Files.exists(existing)) {
      existing = requireNonNull(existing.getParent());
    }
    if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
      chart.problem(
          "Evidence cannot be written into " + config.evidence() + ".",
          "Make " + existing + " a writable folder, or set 'evidence'.");
    }
  }

  private void rabbitmq() {
    AtomicReference<Connection> connection = new AtomicReference<>();
    AtomicReference<Topology> topology = new AtomicReference<>();
    if (!chart.reach(
        "RabbitMQ",
        () ->
            connection.set(
                Connections.rabbitmq(config.rabbitmq(), "hopover doctor", socket -> {})))) {
      return;
    }
    Connection open = requireNonNull(connection.get());
    try {
      chart.examine("RabbitMQ's version", () -> RabbitChecks.version(Release.of(open), chart));
      chart.examine("RabbitMQ's permissions", new RabbitPermissions(config, open, chart)::check);
      if (chart.reach(
          "RabbitMQ's management API",
          () -> topology.set(Definitions.fetch(new RabbitHttp(config.rabbitmq()))))) {
        RabbitChecks checks = new RabbitChecks(config, requireNonNull(topology.get()), chart);
        chart.examine("queues and exchanges", checks::destinations);
        chart.examine("policies on Hopover's queues", checks::policies);
        chart.examine(
            "ways from RabbitMQ's shadow to production",
            new RabbitLeaks(config, requireNonNull(topology.get()), chart)::check);
      }
      rabbitRelease = Release.of(open);
    } finally {
      open.abort();
    }
  }

  private void pulsar() {
    if (!chart.reach("Pulsar", () -> Connections.check(config.pulsar()))) {
      return;
    }
    if (config.pulsar().admin() == null) {
      chart.examine("Pulsar's admin API", config.pulsar()::requireAdmin);
      return;
    }
    try (PulsarAdministration pulsar = new PulsarAdministration(config.pulsar())) {
      if (!chart.reach(
          "Pulsar's admin API", () -> pulsar.call(admin -> admin.clusters().getClustersAsync()))) {
        return;
      }
      PulsarDestinations destinations = new PulsarDestinations(config, pulsar, chart);
      chart.examine("namespaces", destinations::namespaces);
      chart.examine("Pulsar's permissions", this::lookUpTopics);
      chart.examine("subscriptions", destinations::subscriptions);
      chart.examine("ways from Pulsar's shadow to production", destinations::leaks);
      PulsarSettingsChecks settings = new PulsarSettingsChecks(config, pulsar, chart);
      chart.examine("Pulsar's version and settings", settings::version);
      chart.examine("topic creation", settings::creation);
      chart.examine("delayed delivery", settings::delays);
      chart.examine("batch index ack", settings::batchIndexAck);
      chart.examine("TTL", settings::ttl);
      chart.examine("backlog quotas", settings::quotas);
      chart.examine("message size", () -> settings.size(rabbitRelease));
    }
  }

  /** A look-up takes the right to produce or consume, and creates nothing. */
  private void lookUpTopics() {
    PulsarClient client = Connections.pulsar(config.pulsar());
    try {
      Set<String> asked = new HashSet<>();
      for (Route route : config.routes()) {
        for (Role role : Role.values()) {
          route
              .topic()
              .namespace()
              .fixed(role)
              .filter(asked::add)
              .ifPresent(namespace -> lookUp(client, namespace));
        }
      }
    } finally {
      Connections.close(client);
    }
  }

  private void lookUp(PulsarClient client, String namespace) {
    try {
      client
          .getPartitionsForTopic("persistent://" + namespace + "/hopover-probe", false)
          .orTimeout(LOOKUP_SECONDS, TimeUnit.SECONDS)
          .join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof PulsarClientException.AuthorizationException) {
        chart.problem(
            "The login may not use " + namespace + ", or that is missing.",
            "Grant it produce and consume there, or make it an admin of the tenant.");
      } else if (!PulsarFaults.isAnswer(e)) {
        throw Connections.unreachable(config.pulsar(), e);
      }
    }
  }
}
