package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.StreamId;
import dev.hopover.evidence.MessageEvent;
import dev.hopover.evidence.MessageEvent.Attempted;
import dev.hopover.evidence.MessageEvent.Published;
import dev.hopover.evidence.MessageEvent.Received;
import dev.hopover.evidence.MessageEvent.Settled;
import dev.hopover.evidence.Result;
import dev.hopover.evidence.Settlement;
import dev.hopover.reports.Fate.CopyFate;
import dev.hopover.reports.Fate.Deliveries;
import dev.hopover.reports.Fate.End;
import dev.hopover.reports.Fate.Outcome;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Classifies one message from its whole history, in any order. It keeps no state. */
record Classifier(Observations observations, Rules rules) {
  private static final List<Broker> BROKERS = List.of(Broker.values());

  /** Null for a message so new that its publisher has not written it down yet. */
  @Nullable Fate classify(List<MessageEvent> history) {
    Published published = null;
    List<Received> receipts = new ArrayList<>(2);
    for (MessageEvent event : history) {
      if (event instanceof Published record) {
        published = record;
      } else if (event instanceof Received receipt) {
        receipts.add(receipt);
      }
    }
    StreamId stream = history.get(0).stream();
    if (published == null) {
      boolean tooNew =
          receipts.stream()
              .allMatch(receipt -> observations.isStillWriting(stream.publisher(), receipt.at()));
      return tooNew ? null : new Fate(stream, null, List.of(), receipts);
    }
    List<CopyFate> copies = new ArrayList<>(2);
    for (Broker broker : BROKERS) {
      Role role = published.stage().roleOn(broker);
      if (role != null) {
        copies.add(copy(published, broker, role, history, receipts));
      }
    }
    Published known = published;
    receipts.removeIf(receipt -> isExpected(known, receipt.lane()));
    return new Fate(stream, published, copies, receipts);
  }

  private static boolean isExpected(Published published, Lane lane) {
    return lane.role() == published.stage().roleOn(lane.broker())
        && lane.route().equals(published.stream().route())
        && published.subscribers().contains(lane.subscriber());
  }

  private CopyFate copy(
      Published published,
      Broker broker,
      Role role,
      List<MessageEvent> history,
      List<Received> receipts) {
    Attempted telling = null;
    for (MessageEvent event : history) {
      if (event instanceof Attempted attempt
          && attempt.broker() == broker
          && (telling == null || weight(attempt) > weight(telling))) {
        telling = attempt;
      }
    }
    Attempted confirm = telling != null && telling.result() == Result.CONFIRMED ? telling : null;
    if (confirm != null
        || receipts.stream()
            .anyMatch(
                receipt ->
                    receipt.lane().broker() == broker && isExpected(published, receipt.lane()))) {
      List<End> ends = new ArrayList<>(published.subscribers().size());
      for (int i = 0; i < published.subscribers().size(); i++) {
        Lane lane =
            new Lane(published.stream().route(), published.subscribers().get(i), broker, role);
        String destination =
            confirm != null && i < confirm.destinations().size()
                ? confirm.destinations().get(i)
                : "";
        ends.add(end(published, confirm, lane, destination, history));
      }
      return new CopyFate(
          broker,
          role,
          Count.CONFIRMED,
          "",
          true,
          confirm == null ? published.at() : confirm.at(),
          ends);
    }
    if (telling == null) {
      return observations.isRunning(published.stream().publisher())
          ? new CopyFate(broker, role, Count.SENDING, "", false, Fate.NEVER, List.of())
          : new CopyFate(
              broker,
              role,
              Count.UNKNOWN,
              "the publisher's journal breaks off",
              false,
              Fate.NEVER,
              List.of());
    }
    Count count =
        switch (telling.result()) {
          case FAILED -> Count.FAILED;
          case SHED -> Count.SHED;
          case UNKNOWN, CONFIRMED -> Count.UNKNOWN;
        };
    return new CopyFate(broker, role, count, telling.cause(), true, Fate.NEVER, List.of());
  }

  /** Of several attempts, the one likeliest to have stored the copy speaks for all. */
  private static int weight(Attempted attempt) {
    return switch (attempt.result()) {
      case CONFIRMED -> 3;
      case UNKNOWN -> 2;
      case FAILED -> 1;
      case SHED -> 0;
    };
  }

  private End end(
      Published published,
      @Nullable Attempted confirm,
      Lane lane,
      String destination,
      List<MessageEvent> history) {
    Settled last = null;
    int endings = 0;
    for (MessageEvent event : history) {
      if (event instanceof Settled settled
          && settled.settlement() != Settlement.NACK
          && settled.lane().equals(lane)) {
        endings++;
        last = last == null || settled.at() < last.at() ? settled : last;
      }
    }
    Outcome outcome =
        last == null
            ? new Absence(published, confirm, lane, destination).explain(observations, rules)
            : new Outcome(ending(last.settlement()), "", last.at());
    return new End(
        lane,
        destination,
        outcome,
        deliveries(lane, history, endings, last == null ? Fate.NEVER : last.at()));
  }

  private static Count ending(Settlement settlement) {
    return settlement == Settlement.MOVED
        ? Count.MOVED
        : settlement == Settlement.DEAD_LETTER ? Count.DEAD_LETTERED : Count.DELIVERED;
  }

  private static Deliveries deliveries(
      Lane lane, List<MessageEvent> history, int endings, long endedAt) {
    int receipts = 0;
    int afterEnd = 0;
    long firstAt = Fate.NEVER;
    boolean resent = false;
    boolean corrupt = false;
    for (MessageEvent event : history) {
      if (event instanceof Received receipt && receipt.lane().equals(lane)) {
        receipts++;
        afterEnd += receipt.at() > endedAt ? 1 : 0;
        firstAt = Math.min(firstAt, receipt.at());
        resent |= receipt.publishAttempt() > 1;
        corrupt |= !receipt.intact();
      }
    }
    // Two deliveries that overlap and are both acked did the work twice just the same.
    int duplicates = Math.max(Math.min(afterEnd, receipts - 1), Math.max(0, endings - 1));
    return new Deliveries(
        firstAt, Math.max(0, receipts - 1 - duplicates), duplicates, resent, corrupt);
  }
}
