package dev.hopover.consumer;

import dev.hopover.Broker;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.ProcessEvent.Incident;
import dev.hopover.evidence.Trouble;
import java.util.concurrent.atomic.AtomicBoolean;

/** Records when a lane loses its broker, and when it has it back. Thread-safe. */
final class Outages {
  private final Journal journal;
  private final Broker broker;
  private final AtomicBoolean open = new AtomicBoolean();

  Outages(Journal journal, Broker broker) {
    this.journal = journal;
    this.broker = broker;
  }

  void began(long at) {
    if (!open.getAndSet(true)) {
      journal.append(new Incident(at, broker, Trouble.DISCONNECTED, false));
    }
  }

  void ended() {
    if (open.getAndSet(false)) {
      journal.append(new Incident(journal.now(), broker, Trouble.DISCONNECTED, true));
    }
  }
}
