package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.reports.Fate.CopyFate;
import dev.hopover.reports.Fate.End;
import dev.hopover.reports.Report.Backlog;
import dev.hopover.reports.Report.BacklogPoint;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * One route's backlog on Pulsar: in messages at even steps, and also as reported whenever it was
 * sampled. Each figure is kept as its change from one time to the next.
 */
final class BacklogChart {
  private static final int STEPS = 400;

  private final Observations observations;
  private final Set<Long> sampled = new HashSet<>();
  private final Set<DestinationRecord> destinations = new HashSet<>();
  private final long[] times;
  private final long[] messages;
  private final long[] notYetDue;
  private boolean mayBeMore;
  private boolean mayBeFewer;

  BacklogChart(Observations observations, String route, long from) {
    this.observations = observations;
    List<Long> samples = List.copyOf(observations.pulsarSamples(route).tailSet(from));
    for (int i = samples.size() - 1; i >= 0; i -= samples.size() / STEPS + 1) {
      sampled.add(samples.get(i));
    }
    long span = observations.now() - from;
    times =
        LongStream.concat(
                LongStream.rangeClosed(0, STEPS).map(step -> from + span * step / STEPS),
                sampled.stream().mapToLong(Long::longValue))
            .sorted()
            .distinct()
            .toArray();
    messages = new long[times.length + 1];
    notYetDue = new long[times.length + 1];
  }

  void add(Fate fate) {
    for (CopyFate copy : fate.copies()) {
      if (copy.broker() != Broker.PULSAR) {
        continue;
      }
      mayBeMore |= copy.publish() == Count.UNKNOWN;
      for (End end : copy.ends()) {
        destinations.add(observations.lane(end.lane()).destination(end.destination()));
        if (end.outcome().count() == Count.UNVERIFIED) {
          mayBeMore = true;
        } else {
          // These left the broker some time before the sample that showed it.
          mayBeFewer |=
              end.outcome().count() == Count.LOST || end.outcome().count() == Count.EXPIRED;
          add(messages, copy.confirmedAt(), end.outcome().leftAt(), 1);
          add(notYetDue, copy.confirmedAt(), Math.min(fate.dueAt(), end.outcome().leftAt()), 1);
        }
      }
    }
  }

  Backlog finish() {
    long[] entries = new long[times.length + 1];
    for (DestinationRecord destination : destinations) {
      List<DestinationRecord.Point> points = destination.points();
      for (int i = 0; i < points.size(); i++) {
        add(
            entries,
            points.get(i).at(),
            i + 1 < points.size() ? points.get(i + 1).at() : Fate.NEVER,
            points.get(i).holding().backlog());
      }
    }
    Stream.of(entries, messages, notYetDue)
        .forEach(changes -> Arrays.parallelPrefix(changes, Long::sum));
    return new Backlog(
        accuracy(),
        IntStream.range(0, destinations.isEmpty() ? 0 : times.length)
            .mapToObj(
                i ->
                    new BacklogPoint(
                        times[i] / 1000,
                        sampled.contains(times[i]) ? entries[i] : null,
                        messages[i],
                        notYetDue[i]))
            .toList());
  }

  private String accuracy() {
    if (mayBeMore) {
      return mayBeFewer ? "estimate" : "lower-bound";
    }
    return mayBeFewer ? "upper-bound" : "exact";
  }

  private void add(long[] changes, long start, long end, long amount) {
    if (start < end) {
      changes[firstAtOrAfter(start)] += amount;
      changes[firstAtOrAfter(end)] -= amount;
    }
  }

  private int firstAtOrAfter(long time) {
    int index = Arrays.binarySearch(times, time);
    return index >= 0 ? index : -index - 1;
  }
}
