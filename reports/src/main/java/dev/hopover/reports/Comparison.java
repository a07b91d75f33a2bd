package dev.hopover.reports;

import dev.hopover.Micros;
import dev.hopover.config.Config;
import dev.hopover.evidence.MessageEvent;
import dev.hopover.evidence.Origin;
import dev.hopover.evidence.ProcessEvent;
import dev.hopover.evidence.StoredJournal;
import dev.hopover.reports.Report.CustomerResult;
import dev.hopover.reports.Report.RouteResult;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The comparator: reads the evidence and classifies every message. It talks to no broker. */
public final class Comparison {
  private static final long MEMORY_BUDGET = 96 << 20;

  private final Config config;
  private final Selection selection;
  private final Observations observations = new Observations();
  private final Map<String, RouteComparison> routes = new LinkedHashMap<>();
  private long firstMoment = Long.MAX_VALUE;

  private Comparison(Config config, Selection selection) {
    this.config = config;
    this.selection = selection;
  }

  /** Reads the configuration's evidence folder. A run's journals count only for a run. */
  public static Report report(Config config, Selection selection) {
    return report(config, selection, MEMORY_BUDGET);
  }

  static Report report(Config config, Selection selection, long memoryBudget) {
    return new Comparison(config, selection).compare(memoryBudget);
  }

  private Report compare(long memoryBudget) {
    List<StoredJournal> journals = StoredJournal.findAll(config.evidence());
    try (Segments segments = new Segments(memoryBudget)) {
      journals.stream()
          .filter(journal -> journal.origin() == Origin.of(config))
          .forEach(journal -> read(journal, segments));
      observations.complete();
      segments.forEachHistory(history -> route(history.get(0).stream().route()).add(history));
    }
    Tally rabbitmq = new Tally();
    Tally pulsar = new Tally();
    List<RouteResult> routeResults = new ArrayList<>();
    List<CustomerResult> customers = new ArrayList<>();
    for (RouteComparison route : routes.values()) {
      route.finish(routeResults, customers, rabbitmq, pulsar);
    }
    Report.Totals totals = new Report.Totals(rabbitmq.toCounts(), pulsar.toCounts());
    return new Report(
        Report.VERSION,
        Conclusions.verdict(customers),
        Conclusions.summary(customers),
        observations.now() == 0
            ? null
            : new Report.Window(instant(start()), instant(observations.now())),
        config.rehearsal() != null,
        totals,
        Conclusions.findings(totals),
        Conclusions.lag(rabbitmq, pulsar),
        routeResults,
        customers);
  }

  private void read(StoredJournal journal, Segments segments) {
    journal.read(
        event -> {
          firstMoment = Math.min(firstMoment, event.at());
          if (!(event instanceof MessageEvent message)) {
            observations.add(journal.id(), (ProcessEvent) event);
          } else if (selection.route() == null
              || selection.route().equals(message.stream().route())) {
            segments.add(message);
          }
        });
  }

  private RouteComparison route(String name) {
    return routes.computeIfAbsent(
        name,
        unused ->
            new RouteComparison(
                name, Rules.of(config, name), observations, selection, from(), start()));
  }

  private long from() {
    return observations.now() - Micros.of(selection.window());
  }

  /** The part of the window that has evidence begins here. */
  private long start() {
    return Math.max(firstMoment, from());
  }

  private static String instant(long micros) {
    return Micros.toInstant(micros).truncatedTo(ChronoUnit.MILLIS).toString();
  }
}
