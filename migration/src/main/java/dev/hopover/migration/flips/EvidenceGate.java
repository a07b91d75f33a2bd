package dev.hopover.migration.flips;

import static java.util.Objects.requireNonNullElse;

import dev.hopover.Stage;
import dev.hopover.Words;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.evidence.Origin;
import dev.hopover.evidence.StoredJournal;
import dev.hopover.migration.collect.Collector;
import dev.hopover.reports.Comparison;
import dev.hopover.reports.Gate;
import dev.hopover.reports.Report;
import dev.hopover.reports.Report.CustomerResult;
import dev.hopover.reports.Report.RouteResult;
import dev.hopover.reports.Selection;
import dev.hopover.reports.Verdict;
import java.io.File;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Wants a PASS on fresh evidence: to enter pulsar, on the traffic of the stage cutover alone. */
final class EvidenceGate {
  private static final Duration FRESH = Duration.ofMinutes(15);

  private final Map<List<String>, CustomerResult> results = new HashMap<>();
  private final Map<String, RouteResult> pools = new HashMap<>();
  private final boolean cutoverOnly;
  private final boolean mirrored;
  private final Duration age;
  private final Duration sinceCollected;

  EvidenceGate(Config config, FlipRequest request, @Nullable String customer, Clock clock) {
    cutoverOnly = request.to() == Stage.PULSAR;
    mirrored =
        StoredJournal.findAll(config.evidence()).stream()
            .anyMatch(journal -> journal.origin() == Origin.MIRROR);
    Selection selection =
        new Selection(
            Selection.DEFAULT_WINDOW,
            request.route(),
            customer,
            cutoverOnly ? Stage.CUTOVER : null,
            false);
    Report report =
        customer == null
            ? Comparison.report(config, selection)
            : Comparison.ofCustomer(config, selection);
    report
        .customers()
        .forEach(result -> results.put(List.of(result.customer(), result.route()), result));
    report.routes().forEach(pool -> pools.put(pool.route(), pool));
    age =
        report.window() == null
            ? Duration.ZERO
            : Duration.between(Instant.parse(report.window().to()), clock.instant());
    // A journal that is written here can be fresh while the fleet's are hours old.
    File[] collected =
        config.shipping() == null ? null : Collector.folder(config).toFile().listFiles();
    sinceCollected =
        Duration.ofMillis(
            clock.millis()
                - Stream.of(requireNonNullElse(collected, new File[0]))
                    .mapToLong(File::lastModified)
                    .max()
                    .orElse(clock.millis()));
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
    List<String> reasons = reasons(move);
    List<String> objections = new ArrayList<>();
    // Only cutover traffic is judged here, so an unnamed customer in an earlier stage would pass
    // for silent.
    if (move.customer() == null && cutoverOnly && move.from() != Stage.CUTOVER) {
      objections.add(Gate.objection("default stage", "cutover first", move.from().toString()));
    }
    if (reasons == null) {
      objections.add(
          Gate.objection(
              "delivered copies",
              "at least " + Words.number(move.route().gates().minMessages()),
              "0 (no "
                  + (cutoverOnly ? "cutover " : "")
                  + "traffic in the evidence"
                  + (mirrored ? "; a mirror's does not count)" : ")")));
    } else {
      objections.addAll(reasons);
    }
    if (age.compareTo(FRESH) >= 0) {
      objections.add(Gate.objection("evidence age", "under " + Words.of(FRESH), Words.of(age)));
    } else if (sinceCollected.compareTo(FRESH) >= 0) {
      objections.add(
          Gate.objection(
              "evidence age",
              "under " + Words.of(FRESH),
              Words.of(sinceCollected) + " (run 'hopover collect')"));
    }
    return objections;
  }

  /** Why the customer, or for the default the route's pool, does not pass. Null without traffic. */
  private @Nullable List<String> reasons(Move move) {
    if (move.customer() == null) {
      RouteResult pool = pools.get(move.route().name());
      return pool == null
          ? null
          : pool.gates().stream()
              .filter(gate -> gate.verdict() != Verdict.PASS)
              .map(Gate::toString)
              .toList();
    }
    CustomerResult result = results.get(List.of(move.customer(), move.route().name()));
    return result == null ? null : result.verdict() == Verdict.PASS ? List.of() : result.reasons();
  }
}
