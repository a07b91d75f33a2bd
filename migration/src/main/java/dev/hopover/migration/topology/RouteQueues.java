package dev.hopover.migration.topology;

import static java.util.Objects.requireNonNull;

import dev.hopover.brokers.LiveQueues;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.config.Subscriber;
import dev.hopover.migration.topology.Chains.Purpose;
import dev.hopover.names.Template;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** The queues that a route has on the broker. */
public final class RouteQueues {
  public final Route route;
  public final Topology topology;
  public final Chains chains;

  private final SortedMap<String, Subscriber> live = new TreeMap<>();
  private final List<String> lookalikes = new ArrayList<>();

  public RouteQueues(Config config, Route route, Topology topology, Chains chains) {
    this.route = route;
    this.topology = topology;
    this.chains = chains;
    for (Subscriber subscriber : route.subscribers()) {
      Template name = subscriber.queue();
      if (name != null && name.variables().isEmpty() && topology.hasQueue(name.toString())) {
        live.put(name.toString(), subscriber);
      } else if (name != null && !name.variables().isEmpty()) {
        for (String queue : topology.queueNames(LiveQueues.of(config, route, subscriber))) {
          if (chains.purpose(queue) == Purpose.WORK) {
            live.put(queue, subscriber);
          } else {
            lookalikes.add(queue);
          }
        }
      }
    }
  }

  /** Its subscribers' queues, by name. */
  public Set<String> live() {
    return live.keySet();
  }

  /**
   * Delay, retry and dead-letter queues whose names fit a subscriber's, and that the route does not
   * ignore.
   */
  public List<String> lookalikes() {
    return lookalikes;
  }

  public Subscriber subscriberOf(String queue) {
    return requireNonNull(live.get(queue));
  }

  /** What a live queue's name says. */
  public Map<String, String> valuesIn(String queue) {
    return requireNonNull(subscriberOf(queue).queue()).reader().apply(queue).orElse(Map.of());
  }

  /** Empty for a queue that all customers share. */
  public Optional<String> customerOf(String queue) {
    return Optional.ofNullable(valuesIn(queue).get(Template.CUSTOMER));
  }
}
