package dev.hopover.migration.runs;

import static java.util.Objects.requireNonNull;

import dev.hopover.HopoverException;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.UnreachableException;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.admin.RabbitManagement;
import dev.hopover.names.Template;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.publisher.Message;
import java.util.ArrayDeque;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** A run's queues and topics: made before its clock starts, and removed after it. */
final class TestDestinations {
  private static final int PREPARED_AT_ONCE = 64;

  private final Config config;
  private final Scenario scenario;
  private final PulsarAdministration pulsar;
  private final RabbitManagement rabbitmq;

  TestDestinations(
      Config config, Scenario scenario, PulsarAdministration pulsar, RabbitManagement rabbitmq) {
    this.config = config;
    this.scenario = scenario;
    this.pulsar = pulsar;
    this.rabbitmq = rabbitmq;
  }

  void create(DualPublisher publisher) throws InterruptedException {
    pulsar.prepareAllNamespaces(config);
    // Consumers need the live queues whatever the stages are.
    Set<Stage> stages = EnumSet.of(Stage.RABBITMQ, scenario.stage());
    scenario.flips().forEach(step -> stages.add(step.stage()));
    Queue<CompletableFuture<Void>> running = new ArrayDeque<>();
    for (Route route : config.routes()) {
      for (String customer : scenario.customers()) {
        stages.forEach(
            stage ->
                running.add(publisher.prepare(Message.to(route.name(), customer).build(), stage)));
        awaitDownTo(running, PREPARED_AT_ONCE);
      }
    }
    awaitDownTo(running, 0);
  }

  List<String> liveQueues(Lane lane) {
    Template queue =
        requireNonNull(config.route(lane.route()).subscriber(lane.subscriber()).queue());
    return scenario.customers().stream()
        .map(customer -> queue.render(Map.of(Template.CUSTOMER, customer)))
        .toList();
  }

  /** Publishes the fault's messages while no consumer runs, and has Pulsar drop their copies. */
  void plant(Scenario.PlantedFault fault, Load load) throws InterruptedException {
    Route route = config.route(fault.route());
    for (int i = 0; i < fault.messages(); i++) {
      load.publish(Message.to(fault.route(), fault.customer()).build());
    }
    load.awaitConfirms();
    String topic = route.topic().render(Role.SHADOW, Map.of(Template.CUSTOMER, fault.customer()));
    pulsar.call(
        admin ->
            admin.topics().skipAllMessagesAsync(topic, route.subscribers().get(0).subscription()));
  }

  void remove() {
    try {
      rabbitmq.deleteAll(OwnQueues.prefix(requireNonNull(config.rehearsal())));
    } finally {
      String tenant = RunFolder.tenant(config);
      for (String namespace :
          pulsar
              .tryCall(admin -> admin.namespaces().getNamespacesAsync(tenant))
              .orElse(List.of())) {
        pulsar.callEach(
            pulsar.call(admin -> admin.topics().getPartitionedTopicListAsync(namespace)),
            (admin, topic) -> admin.topics().deletePartitionedTopicAsync(topic, true));
        pulsar.callEach(
            pulsar.call(admin -> admin.topics().getListAsync(namespace)),
            (admin, topic) -> admin.topics().deleteAsync(topic, true));
        pulsar.call(admin -> admin.namespaces().deleteNamespaceAsync(namespace));
      }
      pulsar.tryCall(admin -> admin.tenants().deleteTenantAsync(tenant));
    }
  }

  private static void awaitDownTo(Queue<CompletableFuture<Void>> running, int left)
      throws InterruptedException {
    while (running.size() > left) {
      try {
        running.remove().get();
      } catch (ExecutionException e) {
        throw e.getCause() instanceof HopoverException known
            ? known
            : new UnreachableException(
                e,
                "cannot create the test destinations (%s); check the brokers' permissions",
                HopoverException.reason(e));
      }
    }
  }
}
