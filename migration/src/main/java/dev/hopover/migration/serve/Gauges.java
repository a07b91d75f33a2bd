package dev.hopover.migration.serve;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;

/** One scrape's figures. */
final class Gauges {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  void add(String name, String help, Tags tags, double value) {
    Gauge.builder("hopover." + name, () -> value).description(help).tags(tags).register(registry);
  }

  String text() {
    return registry.scrape();
  }
}
