package dev.hopover.migration.mirror;

import static java.util.Objects.requireNonNull;

import dev.hopover.Stage;
import dev.hopover.Words;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.config.ExchangeType;
import dev.hopover.config.Route;
import dev.hopover.flags.RouteStages;
import dev.hopover.migration.topology.Chains.Purpose;
import dev.hopover.migration.topology.RouteQueues;
import dev.hopover.migration.topology.Settings;
import dev.hopover.migration.topology.Topology;
import dev.hopover.migration.topology.Topology.Binding;
import dev.hopover.names.Template;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Which bindings a route's tap gets. Each is an exact copy of one that a real queue has, so that
 * the tap takes no message that would otherwise be returned, or go to an alternate exchange.
 */
final class TapPlan {

  private final String tap;
  private final Topology topology;

  /** By the customer whose queue has them; empty text for a queue that all share. */
  private final Map<String, Set<Binding>> bindings = new HashMap<>();

  private final Map<String, List<String>> gaps = new TreeMap<>();

  TapPlan(RouteQueues queues, String tap) {
    this.tap = tap;
    topology = queues.topology;
    for (String queue : queues.live()) {
      List<Binding> ways =
          topology.bindingsOfQueue(queue).stream()
              .filter(binding -> !queues.chains.bringsBack(binding, Purpose.RETRY))
              .toList();
      if (ways.isEmpty()) {
        note(
            "Traffic on the default exchange cannot be tapped by a binding, so nothing is mirrored of %s.",
            queue);
      }
      ways.forEach(binding -> copy(binding, queues.customerOf(queue).orElse("")));
      for (String waiting : queues.chains.waitingFor(queue)) {
        if (queues.chains.purpose(waiting) == Purpose.DELAY
            && topology
                .queue(waiting)
                .settings()
                .text(Settings.DEAD_LETTER_EXCHANGE)
                .orElse("")
                .isEmpty()) {
          note(
              "Traffic on the default exchange cannot be tapped by a binding, so nothing is mirrored that comes from the delay of %s.",
              waiting);
        }
      }
    }
    if (queues.route.subscribers().stream().anyMatch(subscriber -> subscriber.queue() == null)) {
      copyFromExchange(queues);
    }
    if (topology.policies().onQueue(tap, "classic", Map.of()).has("ha-mode")) {
      note(
          "A policy replicates %s to other nodes, and your publishers' confirms wait for that. Narrow its pattern.",
          tap);
    }
  }

  /** For the customers who are in shadow. */
  Set<Binding> wanted(RouteStages stages) {
    boolean anyone = stages.mayHave(Stage.SHADOW);
    Set<Binding> wanted = new HashSet<>();
    bindings.forEach(
        (customer, copies) -> {
          if (customer.isEmpty() ? anyone : stages.stageOf(customer) == Stage.SHADOW) {
            wanted.addAll(copies);
          }
        });
    return wanted;
  }

  /** What cannot be mirrored, or is harmful. */
  List<String> notes() {
    return gaps.entrySet().stream()
        .map(gap -> gap.getKey().formatted(Words.some(gap.getValue())))
        .toList();
  }

  /** For subscribers whose queues the route does not name. */
  private void copyFromExchange(RouteQueues queues) {
    Route route = queues.route;
    List<Template> keys = route.routingKeys();
    Predicate<String> isKey = keys.isEmpty() ? key -> true : Template.anyOf(keys);
    topology.exchangeNames().stream()
        .filter(requireNonNull(route.rabbitmq().exchange()).pattern().asMatchPredicate())
        .flatMap(exchange -> topology.bindingsFrom(exchange).stream())
        .filter(
            binding ->
                binding.toQueue()
                    && !binding.destination().startsWith(OwnQueues.prefix(null))
                    && (isKey.test(binding.key())
                        || route.rabbitmq().exchangeType() == ExchangeType.FANOUT)
                    && !queues.chains.bringsBack(binding, Purpose.RETRY))
        .forEach(binding -> copy(binding, ""));
  }

  private void copy(Binding binding, String customer) {
    if (topology.exchange(binding.source()).copiesToEveryMatch()) {
      bindings
          .computeIfAbsent(customer, unused -> new HashSet<>())
          .add(new Binding(binding.source(), tap, true, binding.key(), binding.arguments()));
    } else {
      note(
          "Nothing is mirrored of %s: such an exchange shares its messages out, so a tap would take some away.",
          binding.source());
    }
  }

  private void note(String format, String name) {
    List<String> names = gaps.computeIfAbsent(format, unused -> new ArrayList<>());
    if (names.isEmpty() || !names.get(names.size() - 1).equals(name)) {
      names.add(name);
    }
  }
}
