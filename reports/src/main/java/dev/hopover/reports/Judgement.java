package dev.hopover.reports;

import dev.hopover.Micros;
import dev.hopover.Words;
import dev.hopover.config.Gates;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * The gates on Pulsar's copies, with RabbitMQ's live copies as the baseline for lag.
 *
 * @param quiet whether all that stands against a pass is that there are few copies
 */
record Judgement(List<Gate> gates, boolean quiet) {
  private static final String DELIVERED = "delivered copies";
  private static final String DUPLICATES = "duplicates";
  private static final String NONE = "none";

  /** The share of copies that a 99th percentile leaves out. */
  private static final double BEYOND_P99 = 0.01;

  static Judgement of(Tally pulsar, Tally rabbitmq, Rules rules) {
    Gates limits = rules.gates();
    long delivered = pulsar.get(Count.DELIVERED) / rules.subscribers();
    List<Gate> gates = new ArrayList<>();
    gates.add(
        needs(
            DELIVERED,
            "at least " + Words.number(limits.minMessages()),
            Words.number(delivered),
            delivered >= limits.minMessages()));
    if (pulsar.delayed > 0) {
      gates.add(
          needs(
              "delayed copies delivered",
              "at least 1",
              Words.number(pulsar.delayedDelivered),
              pulsar.delayedDelivered > 0));
    }
    long uncovered =
        pulsar.get(Count.SHED, Count.EXPIRED, Count.UNEXPECTED)
            + pulsar.unanswered
            + pulsar.unrecorded;
    double coverage =
        Math.max(
            0,
            1
                - share(
                    uncovered, pulsar.copies() + pulsar.get(Count.UNEXPECTED) + pulsar.unrecorded));
    gates.add(
        needs(
            "coverage",
            "at least " + Words.percent(limits.minCoverage()),
            Words.percent(Math.floor(coverage * 1000) / 1000)
                + (pulsar.unrecorded > 0
                    ? " (a publisher's journal has a gap)"
                    : pulsar.mainCause(Count.SHED, Count.UNEXPECTED)),
            coverage >= limits.minCoverage()));
    long refused = pulsar.get(Count.FAILED, Count.UNKNOWN) - pulsar.unanswered;
    gates.add(
        budget(
            "failed or unknown publishes",
            refused,
            pulsar.copies(),
            limits.maxFailed(),
            pulsar.mainCause(Count.FAILED, Count.UNKNOWN)));
    long lost = pulsar.get(Count.LOST);
    long overdue = pulsar.get(Count.OVERDUE);
    if (limits.maxLost() == 0) {
      gates.add(budget("lost", lost, pulsar.ends(), 0, ""));
      gates.add(
          budget("overdue after " + Words.of(limits.deadline()), overdue, pulsar.ends(), 0, ""));
    } else {
      gates.add(budget("lost or overdue", lost + overdue, pulsar.ends(), limits.maxLost(), ""));
    }
    gates.add(budget("corrupt", pulsar.get(Count.CORRUPT), pulsar.ends(), 0, ""));
    gates.add(budget("out of order", pulsar.get(Count.OUT_OF_ORDER), pulsar.ends(), 0, ""));
    long unverified = pulsar.get(Count.UNVERIFIED);
    gates.add(
        needs(
            "unverified",
            NONE,
            Words.number(unverified) + pulsar.mainCause(Count.UNVERIFIED),
            unverified == 0));
    gates.add(
        budget(
            DUPLICATES,
            pulsar.get(Count.DUPLICATES),
            pulsar.get(Count.DELIVERED),
            limits.maxDuplicates(),
            pulsar.mainCause(Count.DUPLICATES)));
    long maxEarly = Micros.of(limits.maxEarly());
    gates.add(
        limit(
            "early",
            "at most " + time(maxEarly),
            time(pulsar.earliest),
            pulsar.earliest <= maxEarly));
    gates.addAll(lagGates(pulsar, rabbitmq, limits));

    // A running system always has some copies on their way, but they must not be the most.
    boolean allDelivered =
        pulsar.get(Count.DELIVERED) > pulsar.get(Count.PENDING, Count.SENDING)
            && uncovered + refused + lost + overdue + pulsar.late + pulsar.get(Count.DEAD_LETTERED)
                == 0;
    // Healthy Pulsar repeats a delayed message now and then, and one alone shows no rate.
    boolean loneDuplicate = pulsar.get(Count.DUPLICATES) == 1 && limits.maxDuplicates() > 0;
    List<Gate> unmet = gates.stream().filter(gate -> gate.verdict() != Verdict.PASS).toList();
    boolean quiet =
        allDelivered
            && !unmet.isEmpty()
            && unmet.stream()
                .allMatch(
                    gate ->
                        gate.name().equals(DELIVERED)
                            || (loneDuplicate && gate.name().equals(DUPLICATES)));
    return new Judgement(gates, quiet);
  }

  Verdict verdict() {
    return gates.stream().map(Gate::verdict).reduce(Verdict.PASS, Verdict::orWorse);
  }

  /** The gates that did not pass, worst first. */
  List<String> reasons() {
    return gates.stream()
        .filter(gate -> gate.verdict() != Verdict.PASS)
        .sorted(Comparator.comparing(Gate::verdict).reversed())
        .map(Gate::toString)
        .toList();
  }

  private static List<Gate> lagGates(Tally pulsar, Tally rabbitmq, Gates limits) {

    long fixed = Micros.of(limits.p99Lag());
    long baseline = Tally.micros(rabbitmq.liveLag, 99);
    String threshold =
        "at most "
            + time(fixed)
            + (rabbitmq.liveLag.getTotalCount() > 0
                ? ", or twice RabbitMQ's " + time(baseline)
                : "");
    // Copies that are still out have no lag yet, and must not flatter those that have.
    double late = share(pulsar.late, pulsar.late + pulsar.lag.getTotalCount());
    long maxSkew = Micros.of(limits.maxEarly());
    return List.of(
        p99Gate(pulsar, threshold, Math.max(fixed, 2 * baseline), limits),
        needs(
            "still waiting after " + time(fixed),
            "at most " + Words.percent(BEYOND_P99),
            ofTotal(pulsar.late, late),
            late <= BEYOND_P99),
        needs(
            "clock skew",
            "at most " + time(maxSkew),
            time(pulsar.worstSkew),
            pulsar.worstSkew <= maxSkew));
  }

  /** Time in which no shadow consumer ran says nothing of Pulsar, neither against it nor for it. */
  private static Gate p99Gate(Tally pulsar, String threshold, long allowed, Gates limits) {
    long p99 = Tally.micros(pulsar.lag, 99);
    if (p99 <= allowed || pulsar.unattended == 0) {
      return limit("p99 lag", threshold, time(p99), p99 <= allowed);
    }
    long attended = Tally.micros(pulsar.attendedLag, 99);
    String observed =
        time(p99) + " (" + time(attended) + " without the time when no shadow consumer ran)";
    return attended > allowed
        ? limit("p99 lag", threshold, observed, false)
        : needs(
            "p99 lag",
            threshold,
            observed,
            pulsar.lag.getTotalCount() - pulsar.unattended >= limits.minMessages());
  }

  /** A gate on the evidence: missing it proves nothing against Pulsar. */
  private static Gate needs(String name, String threshold, String observed, boolean met) {
    return new Gate(name, threshold, observed, met ? Verdict.PASS : Verdict.INCONCLUSIVE);
  }

  /** A gate on Pulsar. */
  private static Gate limit(String name, String threshold, String observed, boolean met) {
    return new Gate(name, threshold, observed, met ? Verdict.PASS : Verdict.FAIL);
  }

  private static Gate budget(String name, long faults, long total, double allowed, String cause) {
    double share = share(faults, total);
    return allowed == 0
        ? limit(name, NONE, Words.number(faults) + (faults == 0 ? "" : cause), faults == 0)
        : limit(
            name,
            "at most " + Words.percent(allowed),
            ofTotal(faults, share) + (faults == 0 ? "" : cause),
            share <= allowed);
  }

  private static double share(long part, long total) {
    return part == 0 ? 0 : (double) part / Math.max(1, total);
  }

  private static String ofTotal(long count, double share) {
    return count == 0 ? "0" : Words.number(count) + " or " + Words.percent(share);
  }

  private static String time(long micros) {
    return Words.of(Micros.toDuration(micros));
  }
}
