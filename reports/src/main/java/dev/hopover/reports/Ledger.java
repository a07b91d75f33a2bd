package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Micros;
import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.StreamId;
import dev.hopover.evidence.MessageEvent.Published;
import dev.hopover.reports.Fate.CopyFate;
import dev.hopover.reports.Fate.Deliveries;
import dev.hopover.reports.Fate.End;
import java.util.LinkedHashMap;
import java.util.Map;

/** Tallies one customer's messages on one route. Each stream's have to come in sequence. */
final class Ledger {
  private static final int MAX_ORDERING_KEYS = 200_000;

  final String route;
  final String customer;
  final Tally rabbitmq = new Tally();
  final Tally pulsar = new Tally();

  private final Rules rules;
  private final Observations observations;
  private final long now;
  private final Map<OrderedKey, Long> lastReceipts = new LinkedHashMap<>(16, 0.75f, true);
  private Stage stage = Stage.RABBITMQ;
  private long stageAt = Long.MIN_VALUE;

  Ledger(StreamId stream, Rules rules, Observations observations) {
    route = stream.route();
    customer = stream.customer();
    this.rules = rules;
    this.observations = observations;
    now = observations.now();
  }

  boolean covers(StreamId stream) {
    return route.equals(stream.route()) && customer.equals(stream.customer());
  }

  Stage stage() {
    return stage;
  }

  /** Adds a message, and the count of those before it in its stream that left no trace. */
  void add(Fate fate, long skipped) {
    boolean traceless =
        fate.published() == null
            && fate.strays().stream().noneMatch(stray -> stray.lane().broker() == Broker.PULSAR);
    pulsar.unrecorded += skipped + (traceless ? 1 : 0);
    Published published = fate.published();
    long at = published == null ? fate.dueAt() : published.at();
    if (at >= stageAt) {
      stageAt = at;
      stage = fate.stage();
    }
    fate.strays()
        .forEach(
            stray ->
                on(stray.lane().broker())
                    .add(
                        Count.UNEXPECTED,
                        1,
                        published == null
                            ? "a publisher's journal is missing or has a gap"
                            : "it arrived where it was not sent"));
    if (published != null) {
      fate.copies().forEach(copy -> add(published, copy));
    }
  }

  private void add(Published published, CopyFate copy) {
    Tally tally = on(copy.broker());
    tally.add(copy.publish(), 1, copy.cause());
    tally.delayed += published.delayed() ? 1 : 0;
    tally.unanswered += copy.publish() == Count.UNKNOWN && !copy.answered() ? 1 : 0;
    tally.late += copy.publish() == Count.SENDING && isLate(published) ? 1 : 0;
    for (End end : copy.ends()) {
      Count outcome = end.outcome().count();
      Deliveries deliveries = end.deliveries();
      tally.add(outcome, 1, end.outcome().cause());
      tally.add(Count.NOT_YET_DUE, outcome == Count.PENDING && published.dueAt() > now ? 1 : 0, "");
      tally.add(Count.REDELIVERED, deliveries.redelivered(), "");
      tally.add(Count.DUPLICATES, deliveries.duplicates(), duplicateCause(copy, deliveries));
      tally.add(Count.CORRUPT, deliveries.corrupt() ? 1 : 0, "");
      tally.delayedDelivered += outcome == Count.DELIVERED && published.delayed() ? 1 : 0;
      tally.notObserved += end.outcome().cause().equals(Absence.NOT_OBSERVED) ? 1 : 0;
      tally.late += outcome == Count.PENDING && isLate(published) ? 1 : 0;
      if (deliveries.firstAt() != Fate.NEVER) {
        addLag(tally, published, end.lane(), deliveries.firstAt() - published.dueAt());
        addOrder(tally, published, end);
      }
    }
  }

  private boolean isLate(Published published) {
    return now - published.dueAt() > Micros.of(rules.gates().p99Lag());
  }

  private String duplicateCause(CopyFate copy, Deliveries deliveries) {
    if (deliveries.resent()) {
      return "a publish retry";
    }
    return rules.batching() && copy.broker() == Broker.PULSAR
        ? "a batch neighbour's nack, or a broker or consumer restart"
        : "a broker or consumer restart";
  }

  private void addLag(Tally tally, Published published, Lane lane, long lag) {
    if (lag < 0 && !published.delayed()) {
      tally.add(Count.CLOCK_SKEW);
      tally.worstSkew = Math.max(tally.worstSkew, -lag);
      return;
    }
    if (lag < 0) {
      tally.add(Count.EARLY);
      tally.earliest = Math.max(tally.earliest, -lag);
    }
    tally.lag.recordValue(Math.max(0, lag));
    // Lag well within the limit needs no excuse, and looking for one takes time.
    boolean slowShadow = lane.role() == Role.SHADOW && lag > Micros.of(rules.gates().p99Lag()) / 2;
    long unattended =
        slowShadow
            ? observations.lane(lane).attendedFrom(published.dueAt()) - published.dueAt()
            : 0;
    tally.attendedLag.recordValue(Math.max(0, lag - unattended));
    tally.unattended += unattended > 0 ? 1 : 0;
    if (lane.role() == Role.LIVE) {
      tally.liveLag.recordValue(Math.max(0, lag));
    }
  }

  /** A copy is out of order if it arrived before the one that was published before it. */
  private void addOrder(Tally tally, Published published, End end) {
    if (!rules.ordered() || published.keyHash() == 0 || published.delayed()) {
      return;
    }
    long at = end.deliveries().firstAt();
    Long before =
        lastReceipts.put(new OrderedKey(published.keyHash(), end.lane(), end.destination()), at);
    tally.add(Count.OUT_OF_ORDER, before != null && at < before ? 1 : 0, "");
    if (lastReceipts.size() > MAX_ORDERING_KEYS) {
      lastReceipts.remove(lastReceipts.keySet().iterator().next());
    }
  }

  private Tally on(Broker broker) {
    return broker == Broker.PULSAR ? pulsar : rabbitmq;
  }

  /** The hash is salted by the publisher, so keys of different streams do not meet. */
  private record OrderedKey(long keyHash, Lane lane, String destination) {}
}
