package dev.hopover.config;

import java.util.List;

/** How a routing key chooses among a route's subscribers, as RabbitMQ does it. */
public enum ExchangeType {
  DIRECT,
  TOPIC,
  FANOUT;

  public boolean matches(String binding, String routingKey) {
    return switch (this) {
      case DIRECT -> binding.equals(routingKey);
      case TOPIC -> matches(words(binding), words(routingKey));
      case FANOUT -> true;
    };
  }

  public static boolean hasWildcard(String key) {
    return words(key).stream().anyMatch(word -> word.equals("*") || word.equals("#"));
  }

  private static boolean matches(List<String> binding, List<String> key) {
    // Which lengths of the key the binding's words so far can stand for.
    boolean[] reached = new boolean[key.size() + 1];
    reached[0] = true;
    for (String word : binding) {
      if (word.equals("#")) {
        for (int i = 1; i < reached.length; i++) {
          reached[i] |= reached[i - 1];
        }
      } else {
        for (int i = key.size(); i > 0; i--) {
          reached[i] = reached[i - 1] && (word.equals("*") || word.equals(key.get(i - 1)));
        }
        reached[0] = false;
      }
    }
    return reached[key.size()];
  }

  private static List<String> words(String key) {
    return key.isEmpty() ? List.of() : List.of(key.split("\\.", -1));
  }
}
