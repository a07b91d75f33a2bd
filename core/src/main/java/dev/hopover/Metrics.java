package dev.hopover;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Counts for an application's Micrometer registry, if it gave one. No tag names a customer. */
public record Metrics(@Nullable MeterRegistry registry) {
  public static final Metrics NONE = new Metrics(null);

  /** What became of a copy. */
  public void count(String name, String route, Broker broker, Role role, String outcome) {
    if (registry != null) {
      registry
          .counter(name, tags(broker, role).and("route", route, "outcome", outcome))
          .increment();
    }
  }

  public void time(String name, String route, Broker broker, Role role, long nanos) {
    if (registry != null) {
      registry
          .timer(name, tags(broker, role).and("route", route))
          .record(nanos, TimeUnit.NANOSECONDS);
    }
  }

  /** Returns what takes the gauge away again, so that a successor can have its name. */
  public Runnable gauge(String name, Broker broker, Role role, Supplier<Number> value) {
    MeterRegistry meters = registry;
    if (meters == null) {
      return () -> {};
    }
    Gauge gauge = Gauge.builder(name, value).tags(tags(broker, role)).register(meters);
    return () -> meters.remove(gauge);
  }

  private static Tags tags(Broker broker, Role role) {
    return Tags.of("broker", broker.key(), "role", Words.of(role));
  }
}
