package dev.hopover.consumer;

import dev.hopover.Lane;
import dev.hopover.Stamp;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.MessageEvent;
import dev.hopover.evidence.MessageEvent.Received;
import dev.hopover.evidence.MessageEvent.Requeued;
import dev.hopover.evidence.MessageEvent.Settled;
import dev.hopover.evidence.Settlement;

/** Writes what a consumer does with a lane's copies into its journal. Thread-safe. */
record LaneLog(Journal journal, Lane lane) {
  void received(Stamp stamp, byte[] payload, boolean resent) {
    boolean intact = Stamp.checksumOf(payload) == stamp.checksum();
    append(
        stamp,
        new Received(
            journal.now(),
            stamp.stream(),
            stamp.sequence(),
            lane,
            stamp.publishAttempt(),
            intact,
            resent));
  }

  void requeued(Stamp next, Delivery.Place place) {
    append(
        next,
        new Requeued(
            journal.now(),
            next.stream(),
            next.sequence(),
            lane,
            next.deliveryAttempt(),
            next.dueAt(),
            place.destination(),
            place.position()));
  }

  void settled(Stamp stamp, Settlement settlement) {
    append(stamp, new Settled(journal.now(), stamp.stream(), stamp.sequence(), lane, settlement));
  }

  private void append(Stamp stamp, MessageEvent event) {
    if (!stamp.isAdopted()) {
      journal.append(event);
    }
  }
}
