package dev.hopover.migration.flips;

import dev.hopover.Stage;
import dev.hopover.Words;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.reports.Comparison;
import dev.hopover.reports.Gate;
import dev.hopover.reports.Report;
import dev.hopover.reports.Report.CustomerResult;
import dev.hopover.reports.Selection;
import dev.hopover.reports.Verdict;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Wants a PASS on fresh evidence: to enter pulsar, on the traffic of the stage cutover alone. */
final class EvidenceGate {
  private static final Duration FRESH = Duration.ofMinutes(15);

  private final Map<List<String>, CustomerResult> results = new HashMap<>();
  private final boolean cutoverOnly;
  private final Duration age;

  EvidenceGate(Config config, FlipRequest request, @Nullable String customer, Clock clock) {
    cutoverOnly = request.to() == Stage.PULSAR;
    Report report =
        Comparison.report(
            config,
            new Selection(
                Selection.DEFAULT_WINDOW,
                request.route(),
                customer,
                cutoverOnly ? Stage.CUTOVER : null));
    report
        .customers()
        .forEach(result -> results.put(List.of(result.customer(), result.route()), result));
    age =
        report.window() == null
            ? Duration.ZERO
            : Duration.between(Instant.parse(report.window().to()), clock.instant());
  }

  /** The customers that have traffic on the route. */
  List<String> customers(Route route) {
    return results.values().stream()
        .filter(result -> result.route().equals(route.name()))
        .map(CustomerResult::customer)
        .sorted()
        .toList();
  }

  /** Empty if the move may go ahead. */
  List<String> objections(Move move) {
    CustomerResult result = results.get(List.of(move.customer(), move.route().name()));
    List<String> objections = new ArrayList<>();
    if (result == null) {
      objections.add(
          Gate.objection(
              "delivered copies",
              "at least " + Words.number(move.route().gates().minMessages()),
              "0 (no " + (cutoverOnly ? "cutover " : "") + "traffic in the evidence)"));
    } else if (result.verdict() != Verdict.PASS) {
      objections.addAll(result.reasons());
    }
    if (age.compareTo(FRESH) >= 0) {
      objections.add(Gate.objection("evidence age", "under " + Words.of(FRESH), Words.of(age)));
    }
    return objections;
  }
}
