package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds a backlog on Pulsar that stood for longer than the lag gate allows while consumers worked.
 */
final class SlowLane {
  private static final long LEAST_BACKLOG = 10;

  /** Below this many workers busy on average, something other than their number held things up. */
  private static final double BUSY = 0.5;

  private final Rules rules;
  private final Observations observations;
  private final List<Waiter> waiters = new ArrayList<>();

  SlowLane(Rules rules, Observations observations) {
    this.rules = rules;
    this.observations = observations;
  }

  void add(String customer, Tally pulsar) {
    long slow = pulsar.late + pulsar.get(Count.OVERDUE) + pulsar.slowerThan(rules.lagLimit());
    if (slow > 0) {
      waiters.add(new Waiter(customer, slow, Tally.micros(pulsar.attendedLag, 100)));
    }
  }

  Optional<Finding> find(Report.Backlog backlog, long[] worked) {
    List<Report.BacklogPoint> points = backlog.points();
    if (waiters.isEmpty() || points.isEmpty()) {
      return Optional.empty();
    }
    long[] due = points.stream().mapToLong(point -> point.messages() - point.notYetDue()).toArray();
    long[] times = points.stream().mapToLong(point -> point.epochMillis() * 1000).toArray();
    int peak =
        IntStream.range(0, due.length)
            .reduce((best, i) -> due[i] > due[best] ? i : best)
            .orElseThrow();
    long ordinary = Math.max(1, due[peak] / 100);
    int start = peak;
    while (start > 0 && due[start] > ordinary) {
      start--;
    }
    int end = peak;
    while (end < due.length - 1 && due[end] > ordinary) {
      end++;
    }
    long length = times[end] - times[start];
    double workers = (double) (worked[end] - worked[start]) / Math.max(1, length);
    if (due[peak] < LEAST_BACKLOG
        || length <= rules.lagLimit()
        || workers < BUSY
        || observations.wasDisconnected(Broker.PULSAR, times[start], times[end])) {
      return Optional.empty();
    }
    waiters.sort(Comparator.comparingLong(Waiter::copies).reversed());
    return Optional.of(
        new Finding(
            "slow-lane",
            true,
            Broker.PULSAR,
            "On %s, the backlog of due messages grew to %s by %s, and %s. The most that waited were those of '%s'.%s"
                .formatted(
                    rules.name(),
                    Words.number(due[peak]),
                    Phrases.moment(times[peak]),
                    draining(
                        due[peak], due[end] > ordinary ? due[end] : 0, times[end] - times[peak]),
                    waiters.get(0).customer(),
                    behind()),
            "More was sent than the route's consumers can handle, with %s busy on average, as when a campaign goes down a lane meant for single sends."
                .formatted(Phrases.count(Math.round(workers), "worker")),
            "Send campaigns down a route of their own, with more workers and a larger prefetch, or give this one more."));
  }

  private static String draining(long peak, long left, long since) {
    if (left == 0) {
      return "took " + Phrases.time(since) + " to drain";
    }
    return left >= peak
        ? "is not shrinking"
        : "at its present rate needs "
            + Phrases.time((long) ((double) since * left / (peak - left)))
            + " more to drain";
  }

  private String behind() {
    List<Waiter> others = waiters.subList(1, waiters.size());
    return others.isEmpty()
        ? ""
        : " %s of %s waited behind them for more than %s, and up to %s."
            .formatted(
                Phrases.count(others.stream().mapToLong(Waiter::copies).sum(), "message"),
                    Phrases.count(others.size(), "other customer"),
                Phrases.time(rules.lagLimit()),
                    Phrases.time(
                        others.stream()
                            .mapToLong(Waiter::longest)
                            .reduce(rules.lagLimit(), Math::max)));
  }

  private record Waiter(String customer, long copies, long longest) {}
}
