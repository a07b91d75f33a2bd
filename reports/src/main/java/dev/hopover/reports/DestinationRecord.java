package dev.hopover.reports;

import dev.hopover.Micros;
import dev.hopover.evidence.ConsumerName;
import dev.hopover.evidence.Holding;
import dev.hopover.evidence.Position;
import dev.hopover.evidence.ProcessEvent.Sample;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the samples showed of one subscriber's share of one queue or topic. */
final class DestinationRecord {
  /** Of equal samples within this time only the first and the last are kept. */
  private static final long THINNING = 60 * Micros.SECOND;

  private final List<Point> points = new ArrayList<>();
  private final List<BlindSpot> blindSpots = new ArrayList<>();
  private final NavigableMap<Long, Long> empty = new TreeMap<>();
  private final NavigableMap<Position, Long> cursors = new TreeMap<>();

  /** By the ledger that followed: times in which the broker may have forgotten a consumer. */
  private final NavigableMap<Long, BlindSpot> reloads = new TreeMap<>();

  void sampled(Sample sample, Holding holding) {
    int size = points.size();
    if (size >= 2
        && points.get(size - 1).isRepeatedBy(sample, holding)
        && points.get(size - 2).isRepeatedBy(sample, holding)) {
      points.remove(size - 1);
    }
    points.add(new Point(sample.asOf(), sample.at(), holding));
  }

  void complete(LaneRecord lane) {
    points.sort(Comparator.comparingLong(Point::at));
    long openLedger = -1;
    for (int i = 0; i < points.size(); i++) {
      Point point = points.get(i);
      Holding holding = point.holding();
      if (holding.backlog() == 0) {
        empty.put(point.asOf(), point.at());
      }
      long since = i == 0 ? 0 : points.get(i - 1).asOf();
      boolean unwatched = !lane.wasConsumedBetween(since, point.at());
      Holding.Cursor cursor = holding.cursor();
      if (cursor != null) {
        cursors.putIfAbsent(cursor.acked(), point.at());
        if (unwatched && cursor.openLedger() != openLedger) {
          reloads.put(
              cursor.openLedger(),
              new BlindSpot(
                  since, point.at(), "Pulsar may have restarted while no journal was kept"));
        }
        openLedger = cursor.openLedger();
      }
      long until = i + 1 == points.size() ? Long.MAX_VALUE : points.get(i + 1).at();
      for (String consumer : holding.consumers()) {
        OptionalLong journal = ConsumerName.journal(consumer);
        if (journal.isEmpty() || !lane.hasJournal(journal.getAsLong())) {
          new BlindSpot(
                  since,
                  until,
                  journal.isEmpty()
                      ? "a consumer keeps no evidence"
                      : "a consumer's journal is missing")
              .appendTo(blindSpots);
        }
      }
      // A consumer can come and go between two samples, but the broker's count remembers it.
      boolean dispatched =
          holding.dispatched() > 0
              && (i == 0 || holding.dispatched() != points.get(i - 1).holding().dispatched());
      if (dispatched && unwatched) {
        new BlindSpot(since, point.at(), "messages went to a consumer that left no journal")
            .appendTo(blindSpots);
      }
    }
  }

  /** When a sample first showed Pulsar's cursor past a copy that was published at the time. */
  OptionalLong passed(Position position, long publishedAt) {
    for (long at : cursors.tailMap(position, true).values()) {
      if (at >= publishedAt) {
        return OptionalLong.of(at);
      }
    }
    return OptionalLong.empty();
  }

  /** When the destination was first known to have been empty after the time. */
  OptionalLong emptyAfter(long time) {
    var sample = empty.higherEntry(time);
    return sample == null ? OptionalLong.empty() : OptionalLong.of(sample.getValue());
  }

  @Nullable String blindCause(long from, long to) {
    return BlindSpot.causeIn(blindSpots, from, to);
  }

  /** Why a copy that is gone from the position may have been consumed unseen; or null. */
  @Nullable String reloadCause(Position position, long from, long to) {
    return BlindSpot.causeIn(reloads.tailMap(position.ledger(), false).values(), from, to);
  }

  /** In order of time. */
  List<Point> points() {
    return points;
  }

  record Point(long asOf, long at, Holding holding) {
    private boolean isRepeatedBy(Sample sample, Holding next) {
      return holding.equals(next) && sample.at() >= at && sample.at() - at < THINNING;
    }
  }
}
