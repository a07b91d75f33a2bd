package dev.hopover.migration.flips;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.http.client.domain.BindingInfo;
import com.rabbitmq.http.client.domain.DestinationType;
import dev.hopover.Words;
import dev.hopover.brokers.LiveQueues;
import dev.hopover.config.Config;
import dev.hopover.config.ExchangeType;
import dev.hopover.config.Route;
import dev.hopover.config.Subscriber;
import dev.hopover.migration.admin.RabbitManagement;
import dev.hopover.names.Template;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds queues that RabbitMQ gives a route's traffic to, but that are none of its subscribers'.
 * They have no subscription on Pulsar, and would stop getting messages without anybody noticing.
 */
final class BindingGate {
  private static final int MAX_NAMED = 3;

  private final Config config;
  private final Map<String, String> exchangeTypes;
  private final Map<String, List<BindingInfo>> bindings;
  private final Map<String, Map<String, List<BindingInfo>>> foreignByRoute = new HashMap<>();

  BindingGate(Config config) {
    this.config = config;
    RabbitManagement management = new RabbitManagement(config.rabbitmq());
    exchangeTypes = management.exchangeTypes();
    bindings =
        management.bindings().stream()
            .filter(binding -> !binding.getSource().isEmpty())
            .collect(Collectors.groupingBy(BindingInfo::getSource));
  }

  Map<Move, String> objections(List<Move> moves) {
    Map<Move, String> objections = new HashMap<>();
    for (Move move : moves) {
      SortedSet<String> queues = foreignQueues(move);
      // A subscriber whose queue the route does not name may be one of them.
      if (queues.size()
          > move.route().subscribers().stream()
              .filter(subscriber -> subscriber.queue() == null)
              .count()) {
        objections.put(
            move,
            ConsumerGate.objection(
                "0 for %s%s, which RabbitMQ binds to this traffic in a way that the route does not know (describe it and its bindings under subscribers, or list it under rabbitmq.ignore)"
                    .formatted(
                        queues.stream()
                            .limit(MAX_NAMED)
                            .map(queue -> "the queue '" + queue + "'")
                            .collect(Collectors.joining(", ")),
                        queues.size() > MAX_NAMED
                            ? " and " + Words.number(queues.size() - MAX_NAMED) + " more"
                            : "")));
      }
    }
    return objections;
  }

  private SortedSet<String> foreignQueues(Move move) {
    Route route = move.route();
    Map<String, List<BindingInfo>> foreign =
        foreignByRoute.computeIfAbsent(route.name(), name -> foreignBindings(route));
    Template start = forCustomer(requireNonNull(route.rabbitmq().exchange()), move);
    Template key =
        route.rabbitmq().routingKey() == null || route.hasBindings()
            ? null
            : forCustomer(route.rabbitmq().routingKey(), move);
    Set<String> reached =
        foreign.keySet().stream()
            .filter(start.pattern().asMatchPredicate())
            .collect(Collectors.toCollection(HashSet::new));
    SortedSet<String> queues = new TreeSet<>();
    for (Queue<String> next = new ArrayDeque<>(reached); !next.isEmpty(); ) {
      for (BindingInfo binding : foreign.getOrDefault(next.remove(), List.of())) {
        if (!mayTake(binding, key)) {
          continue;
        }
        if (binding.getDestinationType() == DestinationType.QUEUE) {
          queues.add(binding.getDestination());
        } else if (reached.add(binding.getDestination())) {
          next.add(binding.getDestination());
        }
      }
    }
    return queues;
  }

  /** By exchange, without those that the configuration accounts for. */
  private Map<String, List<BindingInfo>> foreignBindings(Route route) {
    Predicate<String> isIgnored = Template.anyOf(route.rabbitmq().ignore());
    Predicate<BindingInfo> known = binding -> isIgnored.test(binding.getDestination());
    // Where messages bring their own keys, nothing but the configuration says whose a queue is.
    for (Route owner :
        route.rabbitmq().routingKey() == null
                && route.rabbitmq().exchangeType() != ExchangeType.FANOUT
            ? config.routes()
            : List.of(route)) {
      for (Subscriber subscriber : owner.subscribers()) {
        known =
            known.or(
                accountedFor(owner, subscriber)
                    .and(
                        binding ->
                            owner.name().equals(route.name())
                                || !overlaps(binding.getRoutingKey(), route)));
      }
    }
    Predicate<BindingInfo> isKnown = known;
    Map<String, List<BindingInfo>> foreign = new HashMap<>();
    bindings.forEach(
        (exchange, all) ->
            foreign.put(
                exchange,
                all.stream()
                    .filter(
                        binding ->
                            binding.getDestinationType() != DestinationType.QUEUE
                                || !isKnown.test(binding))
                    .toList()));
    foreign.values().removeIf(List::isEmpty);
    return foreign;
  }

  /**
   * A name that fits is not enough. On Pulsar a subscriber gets only what its configured bindings
   * take, and a queue that is bound to everybody's traffic is no one customer's.
   */
  private Predicate<BindingInfo> accountedFor(Route route, Subscriber subscriber) {
    Predicate<String> isQueue = LiveQueues.of(config, route, subscriber);
    Predicate<String> isKey = Template.anyOf(subscriber.bindings());
    return binding ->
        isQueue.test(binding.getDestination())
            && (route.hasBindings()
                ? isKey.test(binding.getRoutingKey())
                : requireNonNull(subscriber.queue())
                    .customerIn(binding.getDestination())
                    .map(
                        customer ->
                            binding.getRoutingKey().contains(customer)
                                || binding.getSource().contains(customer))
                    .orElse(true));
  }

  /** Whether another route's binding takes some of this route's messages as well. */
  private static boolean overlaps(String key, Route route) {
    return key.equals("#")
        || route.subscribers().stream()
            .flatMap(subscriber -> subscriber.bindings().stream())
            .map(binding -> String.join("*", binding.literals()))
            .anyMatch(
                own ->
                    ExchangeType.TOPIC.matches(own, key) || ExchangeType.TOPIC.matches(key, own));
  }

  /** In doubt it does: with a key that only a message knows, or on an exchange of another type. */
  private boolean mayTake(BindingInfo binding, @Nullable Template key) {
    String type = exchangeTypes.getOrDefault(binding.getSource(), "");
    if (key == null || !(type.equals("direct") || type.equals("topic"))) {
      return true;
    }
    if (type.equals("direct") || !ExchangeType.hasWildcard(binding.getRoutingKey())) {
      return key.pattern().matcher(binding.getRoutingKey()).matches();
    }
    return !key.variables().isEmpty()
        || ExchangeType.TOPIC.matches(binding.getRoutingKey(), key.toString());
  }

  private static Template forCustomer(Template template, Move move) {
    return move.customer() == null ? template : template.forCustomer(move.customer());
  }
}
