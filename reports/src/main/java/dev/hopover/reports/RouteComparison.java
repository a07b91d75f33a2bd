package dev.hopover.reports;

import dev.hopover.StreamId;
import dev.hopover.evidence.MessageEvent;
import dev.hopover.reports.Report.CustomerResult;
import dev.hopover.reports.Report.RouteResult;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Judges one route's customers, each alone and all pooled. It keeps one customer open at a time.
 */
final class RouteComparison {
  private final String name;
  private final Rules rules;
  private final Observations observations;
  private final Selection selection;
  private final long from;
  private final Classifier classifier;
  private final BacklogChart backlog;
  private final Tally pooledRabbitmq = new Tally();
  private final Tally pooledPulsar = new Tally();
  private final Tally selectedRabbitmq = new Tally();
  private final Tally selectedPulsar = new Tally();
  private final List<Judged> judged = new ArrayList<>();
  private @Nullable Ledger open;
  private @Nullable StreamId lastStream;
  private long lastSequence;

  RouteComparison(
      String name,
      Rules rules,
      Observations observations,
      Selection selection,
      long from,
      long chartFrom) {
    this.name = name;
    this.rules = rules;
    this.observations = observations;
    this.selection = selection;
    this.from = from;
    classifier = new Classifier(observations, rules);
    backlog = new BacklogChart(observations, name, chartFrom);
  }

  /** Takes one message's history. A customer's messages have to come together. */
  void add(List<MessageEvent> history) {
    Fate fate = classifier.classify(history);
    if (fate == null) {
      return;
    }
    long sequence = history.get(0).sequence();
    long skipped = fate.stream().equals(lastStream) ? sequence - lastSequence - 1 : sequence;
    lastStream = fate.stream();
    lastSequence = sequence;
    // The broker's figure includes messages from before the window, so the true one must too.
    if (isSelected(fate.stream().customer())) {
      backlog.add(fate);
    }
    if (fate.dueAt() < from || (selection.stage() != null && selection.stage() != fate.stage())) {
      return;
    }
    if (open == null || !open.covers(fate.stream())) {
      closeLedger();
      open = new Ledger(fate.stream(), rules, observations);
    }
    open.add(fate, skipped);
  }

  /** Adds this route's share to a report's parts. */
  void finish(
      List<RouteResult> routes, List<CustomerResult> customers, Tally rabbitmq, Tally pulsar) {
    closeLedger();
    if (judged.isEmpty()) {
      return;
    }
    Judgement pool = Judgement.of(pooledPulsar, pooledRabbitmq, rules);
    routes.add(new RouteResult(name, pool.verdict(), pool.gates(), backlog.finish()));
    judged.forEach(
        customer ->
            customers.add(customer.quiet() ? withPool(customer.alone(), pool) : customer.alone()));
    rabbitmq.merge(selectedRabbitmq);
    pulsar.merge(selectedPulsar);
  }

  private void closeLedger() {
    Ledger ledger = open;
    open = null;
    if (ledger == null) {
      return;
    }
    pooledRabbitmq.merge(ledger.rabbitmq);
    pooledPulsar.merge(ledger.pulsar);
    if (!isSelected(ledger.customer)) {
      return;
    }
    selectedRabbitmq.merge(ledger.rabbitmq);
    selectedPulsar.merge(ledger.pulsar);
    Judgement judgement = Judgement.of(ledger.pulsar, ledger.rabbitmq, rules);
    Counts pulsar = ledger.pulsar.toCounts();
    List<String> reasons =
        pulsar.hasCopies()
            ? judgement.reasons()
            : List.of(
                judgement.reasons().get(0) + " (no copy went to Pulsar; set the stage to shadow)");
    judged.add(
        new Judged(
            new CustomerResult(
                ledger.customer,
                name,
                ledger.stage(),
                judgement.verdict(),
                false,
                reasons,
                ledger.rabbitmq.toCounts(),
                pulsar),
            judgement.quiet()));
  }

  private CustomerResult withPool(CustomerResult alone, Judgement pool) {
    boolean passes = pool.verdict() == Verdict.PASS;
    List<String> reasons =
        passes
            ? List.of(
                "passes on the route's pooled evidence: it has too few copies to judge alone, and all were delivered")
            : List.of(
                alone.reasons().get(0),
                "the route's pooled evidence does not pass either: " + pool.reasons().get(0));
    return new CustomerResult(
        alone.customer(),
        name,
        alone.stage(),
        passes ? Verdict.PASS : alone.verdict(),
        passes,
        reasons,
        alone.rabbitmq(),
        alone.pulsar());
  }

  private boolean isSelected(String customer) {
    return selection.customer() == null || selection.customer().equals(customer);
  }

  private record Judged(CustomerResult alone, boolean quiet) {}
}
