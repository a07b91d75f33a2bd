package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.Micros;
import dev.hopover.config.Config;
import dev.hopover.evidence.MessageEvent;
import dev.hopover.evidence.Origin;
import dev.hopover.evidence.ProcessEvent;
import dev.hopover.evidence.StoredJournal;
import dev.hopover.evidence.Trouble;
import dev.hopover.reports.Report.CustomerResult;
import dev.hopover.reports.Report.RouteResult;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The comparator: reads the evidence and classifies every message. It talks to no broker. */
public final class Comparison {
  private static final long MEMORY_BUDGET = 96 << 20;

  /** Of a broker's blockages and outages, only so many of the longest become findings. */
  private static final int INCIDENTS = 5;

  private final Config config;
  private final Selection selection;
  private final long memoryBudget;
  private final List<StoredJournal> journals;
  private final Observations observations = new Observations();
  private final Map<String, RouteComparison> routes = new LinkedHashMap<>();
  private boolean observed;
  private long firstMoment = Long.MAX_VALUE;

  private Comparison(Config config, Selection selection, long memoryBudget) {
    this.config = config;
    this.selection = selection;
    this.memoryBudget = memoryBudget;
    journals =
        StoredJournal.findAll(config.evidence()).stream()
            .filter(journal -> journal.origin() == Origin.of(config))
            .toList();
  }

  /** Reads the configuration's evidence folder. A run's journals count only for a run. */
  public static Report report(Config config, Selection selection) {
    return report(config, selection, MEMORY_BUDGET, () -> (fate, ledger) -> {});
  }

  static Report report(Config config, Selection selection, Supplier<Listener> listeners) {
    return report(config, selection, MEMORY_BUDGET, listeners);
  }

  /**
   * Only the messages show whether the clocks agree, and whether RabbitMQ's count of acks bears out
   * its losses. If not, all is read again, with a new listener.
   */
  static Report report(
      Config config, Selection selection, long memoryBudget, Supplier<Listener> listeners) {
    Comparison comparison = new Comparison(config, selection, memoryBudget);
    Report report = comparison.compare(0, listeners.get());
    long skew =
        comparison.routes.values().stream()
            .mapToLong(RouteComparison::intolerableSkew)
            .max()
            .orElse(0);
    boolean lossInDoubt = comparison.observations.closeAckAccounts();
    return skew == 0 && !lossInDoubt ? report : comparison.compare(skew, listeners.get());
  }

  private Report compare(long skew, Listener listener) {
    try (Segments segments = new Segments(memoryBudget)) {
      journals.forEach(journal -> read(journal, segments));
      if (!observed) {
        observations.complete();
      }
      observed = true;
      routes.clear();
      long from = observations.now() - Micros.of(selection.window());
      RouteComparison.Scope scope =
          new RouteComparison.Scope(
              observations,
              selection,
              config.rehearsal() != null,
              from,
              Math.max(firstMoment, from),
              incidents(from),
              listener);
      segments.forEachHistory(
          history ->
              routes
                  .computeIfAbsent(
                      history.get(0).stream().route(),
                      name -> new RouteComparison(Rules.of(config, name, skew), scope))
                  .add(history));
      return conclude(scope);
    }
  }

  private void read(StoredJournal journal, Segments segments) {
    journal.read(
        event -> {
          firstMoment = Math.min(firstMoment, event.at());
          if (!(event instanceof MessageEvent message)) {
            if (!observed) {
              observations.add(journal.id(), (ProcessEvent) event);
            }
          } else if (selection.route() == null
              || selection.route().equals(message.stream().route())) {
            observations.count(message);
            segments.add(message);
          }
        });
  }

  private List<Watch> incidents(long from) {
    List<Watch> watches = new ArrayList<>();
    for (Trouble trouble : Trouble.values()) {
      for (Broker broker : Broker.values()) {
        observations.troubles.of(broker, trouble).stream()
            .filter(period -> period.to() >= from)
            .sorted(Comparator.comparingLong(Period::length).reversed())
            .limit(INCIDENTS)
            .forEach(
                period ->
                    watches.add(
                        trouble == Trouble.BLOCKED
                            ? new Blockage(period)
                            : new Outage(broker, period)));
      }
    }
    return watches;
  }

  private Report conclude(RouteComparison.Scope scope) {
    List<RouteResult> routeResults = new ArrayList<>();
    List<CustomerResult> customers = new ArrayList<>();
    List<Finding> patterns = new ArrayList<>();
    scope.watches().forEach(watch -> patterns.addAll(watch.findings()));
    Tallies selected = new Tallies(List.of());
    for (RouteComparison route : routes.values()) {
      route.finish(routeResults, customers, patterns);
      selected.merge(route.selected);
    }
    Tally rabbitmq = selected.total(Broker.RABBITMQ);
    Tally pulsar = selected.total(Broker.PULSAR);
    return new Report(
        Report.VERSION,
        Conclusions.verdict(customers),
        Conclusions.summary(customers),
        observations.now() == 0
            ? null
            : new Report.Window(instant(scope.firstMoment()), instant(observations.now())),
        config.rehearsal() != null,
        new Report.Totals(rabbitmq.toCounts(), pulsar.toCounts()),
        Conclusions.findings(
            patterns,
            Stream.of(Broker.PULSAR, Broker.RABBITMQ)
                .map(
                    broker ->
                        new CountFindings(
                            broker,
                            selected.total(broker),
                            customers,
                            routes.values().stream().anyMatch(route -> route.isTooEarly(broker))))
                .toList()),
        Conclusions.lag(rabbitmq, pulsar),
        routeResults,
        customers);
  }

  private static String instant(long micros) {
    return Micros.toInstant(micros).truncatedTo(ChronoUnit.MILLIS).toString();
  }
}
