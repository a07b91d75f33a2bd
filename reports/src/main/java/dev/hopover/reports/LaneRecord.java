package dev.hopover.reports;

import dev.hopover.evidence.ConsumerName;
import dev.hopover.evidence.Holding;
import dev.hopover.evidence.ProcessEvent.Sample;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Who consumed one lane when, and what the samples showed of it. */
final class LaneRecord {
  private final Map<Long, Attachment> attachments = new HashMap<>();
  private final Map<Long, Long> lastListed = new HashMap<>();
  private final Map<String, DestinationRecord> destinations = new HashMap<>();
  private final DestinationRecord unsampled = new DestinationRecord();
  private final List<BlindSpot> blindSpots = new ArrayList<>();

  /** Each sample's end by its start; and the same for those that found the delay queues empty. */
  private final NavigableMap<Long, Long> samples = new TreeMap<>();

  private final NavigableMap<Long, Long> nothingWaiting = new TreeMap<>();
  private long wholeUpTo = Long.MAX_VALUE;

  void attached(JournalState writer, long at) {
    attachments.merge(
        writer.id,
        new Attachment(writer, at, Long.MAX_VALUE),
        (first, again) -> new Attachment(writer, first.from(), Long.MAX_VALUE));
  }

  void detached(JournalState writer, long at) {
    Attachment attachment = attachments.get(writer.id);
    attachments.put(
        writer.id, new Attachment(writer, attachment == null ? 0 : attachment.from(), at));
  }

  void sampled(Sample sample) {
    samples.put(sample.asOf(), sample.at());
    if (sample.waiting() == 0) {
      nothingWaiting.put(sample.asOf(), sample.at());
    }
    for (Holding holding : sample.holdings()) {
      destinations
          .computeIfAbsent(holding.destination(), name -> new DestinationRecord())
          .sampled(sample, holding);
      for (String consumer : holding.consumers()) {
        ConsumerName.journal(consumer)
            .ifPresent(journal -> lastListed.merge(journal, sample.at(), Math::max));
      }
    }
  }

  void complete(long now) {
    for (Attachment attachment : attachments.values()) {
      JournalState writer = attachment.writer();
      blindSpots.addAll(writer.gaps);
      if (!attachment.isOpen()) {
        continue;
      }
      if (writer.isRunning(now)) {
        wholeUpTo = Math.min(wholeUpTo, writer.lastHeartbeat);
      } else {
        // Killed, or copied while it ran: only a sample without it shows that it acks no more.
        var without =
            samples.higherEntry(
                Math.max(writer.lastHeartbeat, lastListed.getOrDefault(writer.id, 0L)));
        blindSpots.add(
            new BlindSpot(
                writer.lastHeartbeat,
                without == null ? Long.MAX_VALUE : without.getValue(),
                "a consumer's journal breaks off"));
      }
    }
    destinations.values().forEach(destination -> destination.complete(this));
  }

  /** Whether any consumer of the lane keeps evidence. */
  boolean isObserved() {
    return !attachments.isEmpty();
  }

  boolean hasJournal(long journal) {
    return attachments.containsKey(journal);
  }

  boolean wasConsumedBetween(long from, long to) {
    return attachments.values().stream()
        .anyMatch(attachment -> attachment.from() <= to && from <= attachment.knownUntil());
  }

  /**
   * The first moment from the time on at which a consumer was attached; the time itself if none.
   */
  long attendedFrom(long time) {
    return attachments.values().stream()
        .filter(attachment -> attachment.knownUntil() >= time)
        .mapToLong(attachment -> Math.max(time, attachment.from()))
        .min()
        .orElse(time);
  }

  /** Whether every running consumer's journal has reached the time. */
  boolean isWholeUpTo(long time) {
    return time <= wholeUpTo;
  }

  boolean wasSampledAfter(long time) {
    return samples.higherKey(time) != null;
  }

  /** When the delay queues were first known to have been empty after the time. */
  OptionalLong nothingWaitingAfter(long time) {
    var sample = nothingWaiting.higherEntry(time);
    return sample == null ? OptionalLong.empty() : OptionalLong.of(sample.getValue());
  }

  Collection<Long> sampleTimes() {
    return samples.values();
  }

  DestinationRecord destination(String name) {
    return destinations.getOrDefault(name, unsampled);
  }

  /** Why an ack in the period could be missing from the evidence; null if it could not. */
  @Nullable String blindCause(String destination, long from, long to) {
    String cause = BlindSpot.causeIn(blindSpots, from, to);
    return cause != null ? cause : destination(destination).blindCause(from, to);
  }

  private record Attachment(JournalState writer, long from, long to) {
    boolean isOpen() {
      return to == Long.MAX_VALUE && !writer.ended;
    }

    long knownUntil() {
      return Math.min(to, writer.lastHeartbeat);
    }
  }
}
