package dev.hopover.reports;

import dev.hopover.config.Config;
import dev.hopover.config.Gates;
import dev.hopover.config.Guarantee;
import dev.hopover.config.Route;
import java.time.Duration;

/** What the comparator needs of a route. One that has left the configuration gets the defaults. */
record Rules(
    Gates gates, int subscribers, boolean ordered, boolean batching, Duration shadowTopicTtl) {

  static Rules of(Config config, String name) {
    return config
        .findRoute(name)
        .map(
            route ->
                new Rules(
                    route.gates(),
                    route.subscribers().size(),
                    route.ordered(),
                    route.batching(),
                    route.shadowTopicTtl()))
        .orElse(
            new Rules(Gates.defaults(Guarantee.AT_LEAST_ONCE), 1, false, false, Route.SHADOW_AGE));
  }
}
