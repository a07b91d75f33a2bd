package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.StreamId;
import dev.hopover.evidence.MessageEvent.Published;
import dev.hopover.evidence.MessageEvent.Received;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What became of one message.
 *
 * @param published null if the evidence has only receipts of it
 * @param strays receipts that no publish accounts for
 */
record Fate(
    StreamId stream, @Nullable Published published, List<CopyFate> copies, List<Received> strays) {
  static final long NEVER = Long.MAX_VALUE;

  /**
   * What became of its copy on one broker.
   *
   * @param cause empty if there is nothing to explain
   * @param answered whether the evidence has the broker's answer
   * @param ends one for each subscriber, if the copy was confirmed
   */
  record CopyFate(
      Broker broker,
      Role role,
      Count publish,
      String cause,
      boolean answered,
      long confirmedAt,
      List<End> ends) {}

  /** How the copy ended for one subscriber. */
  record End(Lane lane, String destination, Outcome outcome, Deliveries deliveries) {}

  /**
   * One of the counts of a confirmed copy.
   *
   * @param leftAt when the broker was done with the copy
   */
  record Outcome(Count count, String cause, long leftAt) {}

  /** How often, and how, a subscriber was handed the copy. */
  record Deliveries(
      long firstAt, int redelivered, int duplicates, boolean resent, boolean corrupt) {}

  /** The due time, or for a message without a publish record the time that it was seen. */
  long dueAt() {
    return published != null ? published.dueAt() : strays.get(0).at();
  }

  /** As recorded, or else the earliest stage that sends a copy where one was seen. */
  Stage stage() {
    if (published != null) {
      return published.stage();
    }
    return Stream.of(Stage.values())
        .filter(
            stage ->
                strays.stream()
                    .allMatch(stray -> stage.roleOn(stray.lane().broker()) == stray.lane().role()))
        .findFirst()
        .orElse(Stage.SHADOW);
  }
}
