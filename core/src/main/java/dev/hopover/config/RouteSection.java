package dev.hopover.config;

import dev.hopover.BadInputException;
import dev.hopover.Words;
import dev.hopover.config.Quantities.Range;
import dev.hopover.config.RabbitRoute.Delays;
import dev.hopover.names.Template;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;

/** Reads one route of hopover.yaml. */
public final class RouteSection {
  private enum DelayMode {
    TTL,
    X_DELAY
  }

  private RouteSection() {}

  static Route read(String name, Setting section) {
    section.allowing(
        "rabbitmq",
        "pulsar",
        "subscribers",
        "guarantee",
        "batching",
        "ordered",
        "max-delay",
        "shadow",
        "gates");
    Setting rabbitmq =
        section
            .get("rabbitmq")
            .allowing("queue", "exchange", "routing-key", "declare", "delay", "delay-queue");
    Setting pulsar = section.get("pulsar").allowing("topic", "subscription");
    Route.Builder route =
        behaviour(section, Route.builder(name))
            .delays(delays(rabbitmq))
            .declare(rabbitmq.get("declare").flag())
            .maxDelay(section.get("max-delay").or(Duration.ZERO, Quantities::duration));
    rabbitmq.get("queue").ifPresent(route::queue);
    rabbitmq.get("exchange").ifPresent(route::exchange);
    rabbitmq.get("routing-key").ifPresent(route::routingKey);
    pulsar.get("topic").ifPresent(route::topic);
    pulsar.get("subscription").ifPresent(route::subscription);
    section
        .get("subscribers")
        .entries()
        .forEach(
            (subscriber, settings) -> {
              settings.allowing("queue", "subscription");
              String queue = settings.get("queue").optional(text -> text).orElse(null);
              String subscription = settings.get("subscription").or(subscriber, text -> text);
              settings.checking(() -> route.subscriber(subscriber, queue, subscription));
            });
    return section.checking(route::build);
  }

  /** Reads the keys that a scenario's routes have too. */
  public static Route.Builder behaviour(Setting section, Route.Builder route) {
    Guarantee guarantee =
        section
            .get("guarantee")
            .or(Guarantee.AT_LEAST_ONCE, text -> Words.parse(Guarantee.class, text));
    return route
        .guarantee(guarantee)
        .batching(section.get("batching").flag())
        .ordered(section.get("ordered").flag())
        .shadow(simulation(section.get("shadow")))
        .gates(gates(section.get("gates"), guarantee));
  }

  private static Simulation simulation(Setting section) {
    section.allowing("workers", "prefetch", "work", "nack-rate");
    Function<String, Integer> count = text -> (int) Quantities.count(text, 1, Simulation.LIMIT);
    int workers = section.get("workers").or(Simulation.DEFAULT.workers(), count);
    int prefetch = section.get("prefetch").or(Simulation.DEFAULT.prefetch(), count);
    WorkTime work = work(section.get("work"));
    double nackRate = section.get("nack-rate").or(0.0, Quantities::share);
    return section.checking(() -> new Simulation(workers, prefetch, work, nackRate));
  }

  private static Gates gates(Setting section, Guarantee guarantee) {
    section.allowing(
        "min-messages",
        "min-coverage",
        "max-failed",
        "max-lost",
        "max-duplicates",
        "max-early",
        "p99-lag",
        "deadline");
    Gates defaults = Gates.defaults(guarantee);
    return new Gates(
        section
            .get("min-messages")
            .or(defaults.minMessages(), text -> Quantities.count(text, 1, 1_000_000_000_000L)),
        section.get("min-coverage").or(defaults.minCoverage(), Quantities::share),
        section.get("max-failed").or(defaults.maxFailed(), Quantities::share),
        section.get("max-lost").or(defaults.maxLost(), Quantities::share),
        section.get("max-duplicates").or(defaults.maxDuplicates(), Quantities::share),
        section.get("max-early").or(defaults.maxEarly(), Quantities::duration),
        section.get("p99-lag").or(defaults.p99Lag(), Quantities::duration),
        section.get("deadline").or(defaults.deadline(), Quantities::duration));
  }

  private static Delays delays(Setting rabbitmq) {
    Setting queue = rabbitmq.get("delay-queue");
    if (rabbitmq.get("delay").or(DelayMode.TTL, text -> Words.parse(DelayMode.class, text))
        == DelayMode.TTL) {
      return queue.or(new Delays.Ladder(), text -> new Delays.DelayQueue(Template.parse(text)));
    }
    if (queue.isPresent()) {
      throw queue.error("x-delay uses no delay queue; remove one of the two");
    }
    return new Delays.Header();
  }

  private static WorkTime work(Setting work) {
    if (!work.isMapping()) {
      return work.or(
          Simulation.DEFAULT.work(),
          text -> {
            Range<Duration> range = Quantities.range(text, Quantities::duration);
            return WorkTime.uniform(range.min(), range.max());
          });
    }
    NavigableMap<Double, Duration> percentiles = new TreeMap<>();
    work.entries()
        .forEach(
            (key, time) ->
                percentiles.put(
                    time.checking(() -> percentile(key)), time.as(Quantities::duration)));
    return work.checking(() -> new WorkTime(percentiles));
  }

  private static double percentile(String key) {
    return switch (key) {
      case "min" -> 0;
      case "p999" -> 99.9;
      case "max", "p100" -> 100;
      default -> {
        if (!key.matches("p\\d\\d?(\\.\\d+)?")) {
          throw new BadInputException(
              "unknown key; use min, max and percentiles like p50 or p99.9");
        }
        yield Double.parseDouble(key.substring(1));
      }
    };
  }
}
