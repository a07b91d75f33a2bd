package dev.hopover.config;

import dev.hopover.BadInputException;
import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Role;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Everything in one hopover.yaml.
 *
 * @param flagsFallback flags to start from when neither the store nor a saved snapshot can be read
 * @param rehearsal the id of the run that the configuration describes; null for real traffic
 */
public record Config(
    RabbitSettings rabbitmq,
    PulsarSettings pulsar,
    Path flags,
    @Nullable Path flagsFallback,
    Path evidence,
    @Nullable String rehearsal,
    List<Route> routes) {

  public Config {
    routes = List.copyOf(routes);
    for (int i = 0; i < routes.size(); i++) {
      for (Route earlier : routes.subList(0, i)) {
        Route route = routes.get(i);
        if (earlier.name().equals(route.name())) {
          throw new BadInputException("two routes are named '%s'", route.name());
        }
        if (earlier.topic().overlaps(route.topic())) {
          throw new BadInputException(
              "the routes '%s' and '%s' could share a topic; give them different namespaces or prefixes",
              earlier.name(), route.name());
        }
      }
    }
  }

  public static Config of(
      RabbitSettings rabbitmq, PulsarSettings pulsar, Path flags, Path evidence, Route... routes) {
    return new Config(rabbitmq, pulsar, flags, null, evidence, null, List.of(routes));
  }

  public static Config load(Path file) {
    return ConfigFile.read(file);
  }

  /** The file that names a configuration's brokers: itself, or the one that it points to. */
  public static Path brokersFile(Path file) {
    return ConfigFile.brokersFile(file);
  }

  /** Every subscriber of every route, on both brokers. */
  public List<Lane> lanes(Collection<Role> roles) {
    List<Lane> lanes = new ArrayList<>();
    for (Route route : routes) {
      for (Broker broker : Broker.values()) {
        lanes.addAll(route.lanes(broker, roles));
      }
    }
    return lanes;
  }

  /** The named route, or for null all of them; never none. */
  public List<Route> selectRoutes(@Nullable String name) {
    if (routes.isEmpty()) {
      throw new BadInputException("the configuration has no routes; add one under 'routes'");
    }
    return name == null ? routes : List.of(route(name));
  }

  public Optional<Route> findRoute(String name) {
    return routes.stream().filter(route -> route.name().equals(name)).findFirst();
  }

  public Route route(String name) {
    return findRoute(name)
        .orElseThrow(
            () ->
                new BadInputException(
                    "there is no route '%s'; the configuration has %s",
                    name, routes.stream().map(Route::name).toList()));
  }
}
