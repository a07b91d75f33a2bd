package dev.hopover.reports;

import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.config.Config;
import dev.hopover.evidence.Event;
import dev.hopover.evidence.JournalReader;
import dev.hopover.evidence.MessageEvent;
import dev.hopover.evidence.ProcessEvent;
import dev.hopover.evidence.ProcessEvent.Heartbeat;
import dev.hopover.evidence.StoredJournal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A folder's journals, regrouped for the comparator. Asked again, it reads only what has been
 * added. A run's journals count only for a run. Not thread-safe.
 */
public final class Evidence implements AutoCloseable {
  private static final long MEMORY_BUDGET = 96 << 20;

  final Config config;

  private final @Nullable String route;
  private final long memoryBudget;
  private final Map<Long, JournalReader> readers = new HashMap<>();
  private final Map<Long, Heartbeat> heartbeats = new HashMap<>();
  private final Map<Lane, long[]> rabbitAcks = new HashMap<>();
  private Segments segments;
  private long firstMoment = Long.MAX_VALUE;
  private long records;

  Evidence(Config config, @Nullable String route, long memoryBudget) {
    this.config = config;
    this.route = route;
    this.memoryBudget = memoryBudget;
    segments = new Segments(memoryBudget);
  }

  /** Reads what there is, of one route's messages or for null of all. */
  public static Evidence read(Config config, @Nullable String route) {
    Evidence evidence = new Evidence(config, route, MEMORY_BUDGET);
    try {
      evidence.readNew();
      return evidence;
    } catch (RuntimeException e) {
      evidence.close();
      throw e;
    }
  }

  /**
   * Returns how many records it read. It starts over if an older part of a journal has turned up.
   */
  public long readNew() {
    List<StoredJournal> journals =
        StoredJournal.findAll(config.evidence()).stream()
            .filter(journal -> journal.origin().countsFor(config))
            .toList();
    if (!journals.stream().allMatch(journal -> reader(journal).canFollow(journal))) {
      forget();
    }
    records = 0;
    try {
      journals.forEach(journal -> reader(journal).read(journal, event -> add(journal.id(), event)));
    } catch (RuntimeException e) {
      // A block may have been taken in half.
      forget();
      throw e;
    }
    return records;
  }

  @Override
  public void close() {
    segments.close();
  }

  long firstMoment() {
    return firstMoment;
  }

  Observations observe() {
    Observations observations = new Observations();
    segments.forEachProcessEvent(observations::add);
    heartbeats.forEach(observations::add);
    rabbitAcks.forEach((lane, acks) -> observations.acked(lane, acks[0]));
    observations.complete();
    return observations;
  }

  /** Gives each message's events, by route, customer, publisher and sequence. */
  void forEachHistory(Consumer<List<MessageEvent>> sink) {
    segments.forEachHistory(sink);
  }

  private void add(long journal, Event event) {
    records++;
    firstMoment = Math.min(firstMoment, event.at());
    if (event instanceof Heartbeat heartbeat) {
      heartbeats.put(journal, heartbeat);
    } else if (!(event instanceof MessageEvent message)) {
      segments.add(journal, (ProcessEvent) event);
    } else if (route == null || route.equals(message.stream().route())) {
      segments.add(message);
      if (message instanceof MessageEvent.OnLane step
          && step.lane().broker() == Broker.RABBITMQ
          && step.acks()) {
        rabbitAcks.computeIfAbsent(step.lane(), lane -> new long[1])[0]++;
      }
    }
  }

  private JournalReader reader(StoredJournal journal) {
    return readers.computeIfAbsent(journal.id(), id -> new JournalReader());
  }

  private void forget() {
    segments.close();
    segments = new Segments(memoryBudget);
    readers.clear();
    heartbeats.clear();
    rabbitAcks.clear();
    firstMoment = Long.MAX_VALUE;
  }
}
