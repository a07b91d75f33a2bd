package dev.hopover.publisher;

import dev.hopover.Broker;
import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.StreamId;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.Words;
import dev.hopover.config.Config;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.MessageEvent.Attempted;
import dev.hopover.evidence.Position;
import dev.hopover.evidence.Result;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One broker's live or shadow copies: a buffer bounded in bytes, a thread and a connection. The
 * four outboxes share none of these, so trouble in one cannot hold up another.
 */
final class Outbox {
  private static final Logger LOG = LoggerFactory.getLogger(DualPublisher.class);

  private final Broker broker;
  private final Role role;
  private final Journal journal;
  private final int capacity;
  private final Semaphore room;
  private final ExecutorService thread;
  private final Sender sender;
  private final Set<Copy> open = ConcurrentHashMap.newKeySet();
  private final Set<String> causesLogged = ConcurrentHashMap.newKeySet();

  Outbox(Config config, Broker broker, Role role, Journal journal, int capacity) {
    this.broker = broker;
    this.role = role;
    this.journal = journal;
    this.capacity = capacity;
    room = new Semaphore(capacity);
    thread =
        Executors.newSingleThreadExecutor(Threads.named(Words.of(role) + "-" + Words.of(broker)));
    sender =
        broker == Broker.RABBITMQ
            ? new RabbitSender(config, role, journal)
            : new PulsarSender(config, role, thread);
  }

  /** Takes room for one copy, which has to be followed by {@link #accept}. */
  boolean reserve(Envelope envelope, Duration patience) {
    if (room.tryAcquire(bytes(envelope))) {
      return true;
    }
    try {
      return !patience.isZero()
          && room.tryAcquire(bytes(envelope), patience.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Sends the copy if it has room, and otherwise records that it had none. */
  void accept(
      Envelope envelope,
      StreamId stream,
      long sequence,
      boolean hasRoom,
      Consumer<@Nullable Fault> whenEnded) {
    Stamp stamp = new Stamp(stream, sequence, envelope.dueAt(), role, 1, 1, envelope.checksum());
    Copy copy = new Copy(envelope, stamp, this, whenEnded);
    if (!hasRoom) {
      copy.giveUp("buffer full", "its buffer was full; the broker is slow, blocked or down");
      return;
    }
    open.add(copy);
    try {
      thread.execute(() -> send(copy));
    } catch (RejectedExecutionException e) {
      giveUpClosing(copy);
    }
  }

  CompletableFuture<?> prepare(Address address) {
    return CompletableFuture.completedFuture(address).thenComposeAsync(sender::prepare, thread);
  }

  int openCopies() {
    return open.size();
  }

  void giveUpOlderThan(Duration limit) {
    long now = System.nanoTime();
    for (Copy copy : open) {
      if (now - copy.createdNanos > limit.toNanos()) {
        copy.giveUp(
            "timed out",
            "no confirm within " + Words.of(limit) + "; the broker is slow, blocked or down");
      }
    }
  }

  void close() {
    thread.shutdownNow();
    open.forEach(Outbox::giveUpClosing);
    sender.close();
  }

  void recordConfirmed(Copy copy, List<String> destinations, @Nullable Position position) {
    record(copy, Result.CONFIRMED, "", destinations, position);
  }

  void recordFault(Copy copy, Fault fault) {
    record(copy, fault.result(), fault.cause(), List.of(), null);
    // Nobody waits for a shadow copy, so without this its faults would show only in the report.
    if (role == Role.SHADOW && causesLogged.add(fault.cause())) {
      LOG.warn(
          "A shadow copy to {} was not confirmed: {}. The evidence counts any more like it.",
          broker,
          fault.explanation());
    }
  }

  private void record(
      Copy copy,
      Result result,
      String cause,
      List<String> destinations,
      @Nullable Position position) {
    Stamp stamp = copy.stamp;
    journal.append(
        new Attempted(
            journal.now(),
            stamp.stream(),
            stamp.sequence(),
            broker,
            stamp.publishAttempt(),
            result,
            cause,
            destinations,
            position));
    open.remove(copy);
    letGo(copy);
  }

  private void send(Copy copy) {
    try {
      sender.send(copy);
    } catch (RuntimeException e) {
      copy.fail(
          Fault.of(
              Result.FAILED, e instanceof UnreachableException ? "unreachable" : "refused", e));
    }
    letGo(copy);
  }

  private void letGo(Copy copy) {
    if (copy.letGo()) {
      room.release(bytes(copy.envelope));
    }
  }

  /** A message larger than the whole buffer travels alone. */
  private int bytes(Envelope envelope) {
    return Math.min(envelope.size(), capacity);
  }

  private static void giveUpClosing(Copy copy) {
    copy.giveUp("publisher closed", "the publisher was closed before a confirm came");
  }
}
