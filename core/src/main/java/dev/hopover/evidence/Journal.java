package dev.hopover.evidence;

import static java.util.Objects.requireNonNull;

import dev.hopover.Complaint;
import dev.hopover.HopoverException;
import dev.hopover.Micros;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One process's evidence. Appending never waits for the disk and never fails: what cannot be
 * written or kept in memory becomes a gap. Thread-safe.
 */
public final class Journal implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
  private static final Duration FLUSH_INTERVAL = Duration.ofMillis(50);
  private static final Duration BRIEFLY = Duration.ofMillis(250);
  private static final Duration CLOSE_LIMIT = Duration.ofSeconds(5);
  private static final long HEARTBEAT_MICROS = 200_000;
  private static final long PART_BYTES = 16 << 20;
  private static final int MAX_PARTS = 256;
  private static final int MAX_WAITING = 250_000;

  private final long id;
  private final Complaint complaint = new Complaint(Journal.class);
  private final Clock clock;
  private final JournalFiles files;
  private final Threads.Repeating flusher;

  private final ExecutorService disk = Executors.newSingleThreadExecutor(Threads.named("disk"));
  private volatile Future<?> overdue = CompletableFuture.completedFuture(null);
  private @Nullable Shipper shipper;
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
    return open(config, Origin.of(config), clock);
  }

  public static Journal open(Config config, Origin origin, Clock clock) {
    Journal journal =
        new Journal(
            config.evidence(), new SecureRandom().nextLong(), origin, clock, PART_BYTES, MAX_PARTS);
    if (config.shipping() != null) {
      journal.shipper =
          new Shipper(config.shipping(), config.evidence(), journal.id, journal::flush);
    }
    return journal;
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

  /** For a job whose only purpose is its evidence. */
  public void requireWritable() {
    if (!flush()) {
      throw new UnreachableException(
          null,
          "cannot write evidence into %s; free space or fix its permissions",
          files.directory);
    }
  }

  /**
   * Like {@link #flush}, for real work, which a disk that hangs may hold up only once, and briefly.
   */
  public void flushBriefly() {
    if (!overdue.isDone()) {
      return;
    }
    Future<?> flushing = null;
    try {
      flushing = disk.submit(this::flush);
      flushing.get(BRIEFLY.toNanos(), TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      overdue = requireNonNull(flushing);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException | RejectedExecutionException e) {
      LOG.debug("The journal was not flushed", e);
    }
  }

  /** Returns within a limit, even if the disk hangs. */
  @Override
  public void close() {
    Threads.within("journal", CLOSE_LIMIT, this::end);
    disk.shutdown();
    if (shipper != null) {
      shipper.close();
    }
  }

  private void end() {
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
