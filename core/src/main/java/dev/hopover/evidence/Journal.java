package dev.hopover.evidence;

import dev.hopover.Complaint;
import dev.hopover.HopoverException;
import dev.hopover.Micros;
import dev.hopover.Threads;
import dev.hopover.config.Config;
import dev.hopover.evidence.ProcessEvent.Ended;
import dev.hopover.evidence.ProcessEvent.Gap;
import dev.hopover.evidence.ProcessEvent.Sample;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One process's evidence. Appending never waits for the disk and never fails: what cannot be
 * written or kept in memory becomes a gap. Thread-safe.
 */
public final class Journal implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
  private static final Duration FLUSH_INTERVAL = Duration.ofMillis(50);
  private static final long HEARTBEAT_MICROS = 200_000;
  private static final long PART_BYTES = 16 << 20;
  private static final int MAX_PARTS = 256;
  private static final int MAX_WAITING = 250_000;

  private final long id;
  private final Complaint complaint = new Complaint(Journal.class);
  private final Clock clock;
  private final JournalFiles files;
  private final Threads.Repeating flusher;

  private final Object appending = new Object();
  private List<Event> waiting = new ArrayList<>();
  private boolean dropped;

  private List<Event> unwritten = List.of();
  private long lastBlockAt;
  private long lastTakenAt;

  private boolean closed;

  Journal(Path directory, long id, Origin origin, Clock clock, long partBytes, int maxParts) {
    this.id = id;
    this.clock = clock;
    files = new JournalFiles(directory, id, origin, partBytes, maxParts);
    flusher = Threads.repeat("journal", FLUSH_INTERVAL, this::flush);
  }

  public static Journal open(Config config, Clock clock) {
    return new Journal(
        config.evidence(),
        new SecureRandom().nextLong(),
        Origin.of(config),
        clock,
        PART_BYTES,
        MAX_PARTS);
  }

  /** Random at each start. A publisher's is also the publisher in its stamps. */
  public long id() {
    return id;
  }

  /** The time by this journal's clock. */
  public long now() {
    return Micros.now(clock);
  }

  public void append(Event event) {
    synchronized (appending) {
      if (waiting.size() < MAX_WAITING
          || !(event instanceof MessageEvent || event instanceof Sample)) {
        waiting.add(event);
      } else {
        dropped = true;
      }
    }
  }

  /** Hands all that was appended to the operating system; false if that failed. */
  public synchronized boolean flush() {
    if (closed) {
      return false;
    }
    try {
      if (!unwritten.isEmpty()) {
        writeUnwritten();
      }
      takeWaiting();
      if (!unwritten.isEmpty() || lastTakenAt - lastBlockAt >= HEARTBEAT_MICROS) {
        writeUnwritten();
      }
      complaint.withdraw();
      return true;
    } catch (IOException e) {
      complaint.make(
          "Cannot write evidence ({}); free space or fix the folder's permissions",
          HopoverException.reason(e));
      return false;
    }
  }

  @Override
  public void close() {
    flusher.close();
    append(new Ended(now()));
    synchronized (this) {
      flush();
      closed = true;
      try {
        files.close();
      } catch (IOException e) {
        LOG.warn("Cannot close the journal: {}", HopoverException.reason(e));
      }
    }
  }

  private void takeWaiting() {
    long earlier = lastTakenAt;
    synchronized (appending) {
      lastTakenAt = now();
      unwritten = waiting;
      waiting = new ArrayList<>();
      if (dropped) {
        unwritten.add(new Gap(lastTakenAt, earlier));
        dropped = false;
      }
    }
  }

  private void writeUnwritten() throws IOException {
    files.write(unwritten, lastTakenAt);
    unwritten = List.of();
    lastBlockAt = lastTakenAt;
  }
}
