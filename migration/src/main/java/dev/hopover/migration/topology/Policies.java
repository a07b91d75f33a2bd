package dev.hopover.migration.topology;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Applies a virtual host's policies as RabbitMQ does: one of the users', and one of the operators'
 * on top.
 */
public record Policies(List<Policy> ofUsers, List<Policy> ofOperators) {
  /** Of these the lower value holds, whoever sets it. */
  private static final Set<String> LIMITS =
      Set.of(
          Settings.TTL,
          "expires",
          "max-length",
          "max-length-bytes",
          "delivery-limit",
          "max-in-memory-length",
          "max-in-memory-bytes");

  /** The pattern may match anywhere in a name. */
  public record Policy(
      String name, Pattern pattern, String applyTo, int priority, Map<String, Object> definition) {}

  /** For a queue of that name, whether or not it exists. */
  public Settings onQueue(String name, String type, Map<String, Object> arguments) {
    Set<String> kinds =
        Set.of("all", "queues", type.equals("stream") ? "streams" : type + "_queues");
    return apply(name, kinds, arguments, type.equals("quorum") ? Set.of("overflow") : Set.of());
  }

  public Settings onExchange(String name, Map<String, Object> arguments) {
    return apply(name, Set.of("all", "exchanges"), arguments, Set.of());
  }

  private Settings apply(
      String name, Set<String> kinds, Map<String, Object> arguments, Set<String> policyWins) {
    Settings settings = new Settings(new HashMap<>(), new HashMap<>(), new ArrayList<>());
    arguments.forEach(
        (key, value) ->
            settings.values().put(key.startsWith("x-") ? key.substring(2) : key, value));
    for (List<Policy> policies : List.of(ofOperators, ofUsers)) {
      List<Policy> winners = winners(policies, name, kinds);
      if (winners.size() > 1) {
        winners.forEach(policy -> settings.tied().add(policy.name()));
      }
      winners.stream().findFirst().ifPresent(policy -> add(policy, settings, policyWins));
    }
    return settings;
  }

  private static void add(Policy policy, Settings settings, Set<String> policyWins) {
    Settings offered = new Settings(policy.definition(), Map.of(), List.of());
    policy
        .definition()
        .forEach(
            (key, value) -> {
              boolean lower =
                  LIMITS.contains(key)
                      && offered.number(key).orElse(Long.MAX_VALUE)
                          < settings.number(key).orElse(Long.MAX_VALUE);
              if (!settings.has(key)
                  || lower
                  || (policyWins.contains(key) && !settings.sources().containsKey(key))) {
                settings.values().put(key, value);
                settings.sources().put(key, policy.name());
              }
            });
  }

  /** In a tie, the longest pattern comes first: its author most likely meant it for this name. */
  private static List<Policy> winners(List<Policy> policies, String name, Set<String> kinds) {
    List<Policy> matching =
        policies.stream()
            .filter(
                policy -> kinds.contains(policy.applyTo()) && policy.pattern().matcher(name).find())
            .sorted(
                Comparator.comparingInt(Policy::priority)
                    .thenComparingInt(policy -> policy.pattern().pattern().length())
                    .reversed())
            .toList();
    return matching.stream()
        .filter(policy -> policy.priority() == matching.get(0).priority())
        .toList();
  }
}
