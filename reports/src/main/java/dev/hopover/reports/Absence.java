package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Micros;
import dev.hopover.Role;
import dev.hopover.config.Route;
import dev.hopover.evidence.MessageEvent.Attempted;
import dev.hopover.evidence.MessageEvent.Published;
import dev.hopover.evidence.Position;
import dev.hopover.reports.Fate.Outcome;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A confirmed copy that one subscriber has not settled. It is lost only if the broker no longer
 * holds it and no consumer can have acked it unseen.
 *
 * @param confirm null if only another subscriber's receipt shows that the broker took the copy
 */
record Absence(Published published, @Nullable Attempted confirm, Lane lane, String destination) {
  static final String NOT_OBSERVED = "no consumer keeps evidence";

  Outcome explain(Observations observations, Rules rules) {
    LaneRecord record = observations.lane(lane);
    long now = observations.now();
    long goneAt = goneAt(record).orElse(Fate.NEVER);
    boolean gone = goneAt != Fate.NEVER;
    if (!gone && published.dueAt() > now) {
      return held(Count.PENDING, "");
    }
    String blind =
        gone
            ? blindBefore(goneAt, record)
            : record.blindCause(
                destination,
                Math.max(published.at(), published.dueAt() - Micros.of(rules.gates().maxEarly())),
                now);
    if (!record.isObserved()
        && (gone || blind != null || !record.wasSampledAfter(published.at()))) {
      return held(Count.UNVERIFIED, NOT_OBSERVED);
    }
    if (blind != null) {
      return held(Count.UNVERIFIED, blind);
    }
    if (gone && record.isWholeUpTo(goneAt)) {
      return new Outcome(goneAt >= expiresAt(rules) ? Count.EXPIRED : Count.LOST, "", goneAt);
    }
    long deadline = published.dueAt() + Micros.of(rules.gates().deadline());
    if (now <= deadline) {
      return held(Count.PENDING, "");
    }
    return record.wasSampledAfter(deadline)
        ? held(Count.OVERDUE, "")
        : held(Count.UNVERIFIED, "the broker was not sampled after the deadline");
  }

  private static Outcome held(Count count, String cause) {
    return new Outcome(count, cause, Fate.NEVER);
  }

  /** From its publishing on, since some subscription types hand out a delayed message at once. */
  private @Nullable String blindBefore(long goneAt, LaneRecord record) {
    String cause = record.blindCause(destination, published.at(), goneAt);
    Position position = confirm == null ? null : confirm.position();
    return cause != null || position == null
        ? cause
        : record.destination(destination).reloadCause(position, published.at(), goneAt);
  }

  private OptionalLong goneAt(LaneRecord record) {
    DestinationRecord samples = record.destination(destination);
    if (confirm == null) {
      return OptionalLong.empty();
    }
    Position position = confirm.position();
    if (position != null) {
      return samples.passed(position, published.at());
    }
    if (!published.delayed()) {
      return samples.emptyAfter(confirm.at());
    }
    // A sample can miss a message on its way between queues, so they have to be empty in turn.
    OptionalLong released = record.nothingWaitingAfter(Math.max(confirm.at(), published.dueAt()));
    return released.isEmpty() ? released : samples.emptyAfter(released.getAsLong());
  }

  private long expiresAt(Rules rules) {
    boolean shadow = lane.role() == Role.SHADOW;
    if (lane.broker() == Broker.PULSAR) {
      return shadow ? published.at() + Micros.of(rules.shadowTopicTtl()) : Fate.NEVER;
    }
    return Math.min(
        published.ttl() < 0 ? Fate.NEVER : published.at() + published.ttl(),
        shadow ? published.dueAt() + Micros.of(Route.SHADOW_AGE) : Fate.NEVER);
  }
}
