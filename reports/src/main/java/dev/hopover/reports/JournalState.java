package dev.hopover.reports;

import dev.hopover.Micros;
import java.util.ArrayList;
import java.util.List;

/** How far one process's journal can be trusted. */
final class JournalState {
  /** Heartbeats are 0.2 s apart, so a journal that stops this near the end is taken as growing. */
  static final long RUNNING_SLACK = Micros.SECOND;

  final long id;
  final List<BlindSpot> gaps = new ArrayList<>();
  long lastHeartbeat;
  boolean ended;

  JournalState(long id) {
    this.id = id;
  }

  boolean isRunning(long now) {
    return !ended && now - lastHeartbeat <= RUNNING_SLACK;
  }
}
