package dev.hopover.consumer;

import dev.hopover.Complaint;
import dev.hopover.HopoverException;
import dev.hopover.Lane;
import dev.hopover.Micros;
import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.Threads;
import dev.hopover.config.Retry;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.MessageEvent.Received;
import dev.hopover.evidence.MessageEvent.Requeued;
import dev.hopover.evidence.MessageEvent.Settled;
import dev.hopover.evidence.ProcessEvent.Attached;
import dev.hopover.evidence.ProcessEvent.Detached;
import dev.hopover.evidence.Settlement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives one lane's deliveries to a handler, a limited number at a time, and records them. One
 * thread does it all, in rounds: whatever finished in a round reaches the journal with one write,
 * and only then do its acks leave, so that killing the process cannot fake a loss.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each callback settles its copy, or tries again.
final class LaneWorkers {
  private static final Duration DISK_RETRY = Duration.ofMillis(500);
  private static final Duration STOP_LIMIT = Duration.ofSeconds(10);

  private final LaneSetup setup;
  private final Lane lane;
  private final Journal journal;
  private final Handler handler;
  private final @Nullable Retry retry;
  private final @Nullable RateLimit rateLimit;
  private final Complaint notStored = new Complaint(LaneWorkers.class);
  private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
  private final Queue<Delivery> waiting = new ArrayDeque<>();

  /** Copies whose turn under the rate limit has come. */
  private final Queue<Runnable> released = new ArrayDeque<>();

  private final List<Finished> finished = new ArrayList<>();
  private final LongAdder ended = new LongAdder();
  private final Thread thread;
  private int working;
  private int storing;
  private int held;
  private volatile boolean busy;
  private volatile boolean stopping;
  private volatile long lastActiveAt;

  LaneWorkers(LaneSetup setup, Handler handler) {
    this.setup = setup;
    this.handler = handler;
    lane = setup.lane();
    journal = setup.journal();
    retry = setup.route().retry();
    rateLimit = setup.route().rateLimit() == 0 ? null : new RateLimit(setup.route().rateLimit());
    thread = Threads.start("lane-" + lane.route(), this::run);
  }

  void offer(Delivery delivery) {
    inbox.add(() -> waiting.add(delivery));
  }

  /** How many copies were acked or dead-lettered. */
  long ended() {
    return ended.sum();
  }

  long lastActiveAt() {
    return busy ? journal.now() : lastActiveAt;
  }

  /** Starts no more work. Unless it finishes the work in hand, the broker delivers that again. */
  void stop(boolean finishWork) {
    stopping = true;
    inbox.add(() -> working = finishWork ? working : 0);
  }

  /** Waits, within a limit, for the work in hand to be settled. */
  void awaitStop() {
    Threads.join(thread, STOP_LIMIT);
    thread.interrupt();
  }

  private void run() {
    List<Runnable> round = new ArrayList<>();
    try {
      while (!stopping || working > 0 || storing > 0) {
        round.add(inbox.take());
        inbox.drainTo(round);
        round.forEach(Runnable::run);
        round.clear();
        while (!stopping
            && working < setup.workers()
            && !(released.isEmpty() && waiting.isEmpty())) {
          if (released.isEmpty()) {
            admit(waiting.remove());
          } else {
            held--;
            released.remove().run();
          }
        }
        settleFinished();
        lastActiveAt = journal.now();
        busy = working + storing + held > 0;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void admit(Delivery delivery) {
    Stamp stamp = delivery.stamp();
    if (stamp == null) {
      // No evidence can speak of it, and left alone it would fill the prefetch.
      finished.add(new Finished(delivery, Settlement.ACK));
    } else if (rateLimit == null) {
      begin(stamp, delivery);
    } else {
      String customer = stamp.stream().customer();
      long now = journal.now();
      OptionalLong wait =
          rateLimit.book(customer, now, held < setup.holdable() ? RateLimit.HOLD : 0);
      if (wait.isEmpty()) {
        requeue(stamp.requeued(stamp.deliveryAttempt(), rateLimit.putOff(customer, now)), delivery);
      } else if (wait.getAsLong() == 0) {
        begin(stamp, delivery);
      } else {
        held++;
        after(wait.getAsLong(), () -> released.add(() -> begin(stamp, delivery)));
      }
    }
  }

  private void begin(Stamp stamp, Delivery delivery) {
    if (delivery.isRevoked()) {
      delivery.drop();
      return;
    }
    boolean intact = Stamp.checksumOf(delivery.payload()) == stamp.checksum();
    journal.append(
        new Received(
            journal.now(),
            stamp.stream(),
            stamp.sequence(),
            lane,
            stamp.publishAttempt(),
            intact,
            delivery.isResent()));
    working++;
    CompletableFuture<Settlement> result =
        attempt(() -> handler.handle(stamp, delivery)).exceptionally(failure -> Settlement.NACK);
    if (result.isDone()) {
      handled(stamp, delivery, result.join());
    } else {
      result.thenAccept(settlement -> inbox.add(() -> handled(stamp, delivery, settlement)));
    }
  }

  private void handled(Stamp stamp, Delivery delivery, Settlement settlement) {
    working--;
    int attempt = stamp.deliveryAttempt();
    if (settlement != Settlement.NACK || retry == null) {
      finish(stamp, delivery, settlement);
    } else if (attempt < retry.attempts()) {
      requeue(
          stamp.requeued(attempt + 1, journal.now() + Micros.of(retry.pauseAfter(attempt))),
          delivery);
    } else {
      store(
          delivery,
          () -> delivery.deadLetter(stamp),
          place -> finish(stamp, delivery, Settlement.DEAD_LETTER));
    }
  }

  private void requeue(Stamp next, Delivery delivery) {
    store(
        delivery,
        () -> delivery.requeue(next),
        place -> {
          journal.append(
              new Requeued(
                  journal.now(),
                  next.stream(),
                  next.sequence(),
                  lane,
                  next.deliveryAttempt(),
                  next.dueAt(),
                  place.destination(),
                  place.position()));
          finished.add(new Finished(delivery, Settlement.ACK));
        });
  }

  /** The copy in hand stays unacked until the broker has confirmed the one that replaces it. */
  private void store(
      Delivery delivery,
      Supplier<CompletableFuture<Delivery.Place>> write,
      Consumer<Delivery.Place> then) {
    if (delivery.isRevoked()) {
      delivery.drop();
      return;
    }
    storing++;
    attempt(write)
        .whenComplete(
            (place, failure) ->
                inbox.add(
                    () -> {
                      storing--;
                      if (failure == null) {
                        notStored.withdraw();
                        then.accept(place);
                      } else {
                        notStored.make(
                            "Cannot store a retry or dead letter of {}; trying again every second: {}",
                            lane,
                            HopoverException.reason(failure));
                        after(Micros.SECOND, () -> store(delivery, write, then));
                      }
                    }));
  }

  private void finish(Stamp stamp, Delivery delivery, Settlement settlement) {
    journal.append(new Settled(journal.now(), stamp.stream(), stamp.sequence(), lane, settlement));
    finished.add(new Finished(delivery, settlement));
    if (settlement != Settlement.NACK) {
      ended.increment();
    }
  }

  /**
   * A shadow that cannot write has no purpose, so it pauses. Real work goes on without evidence.
   */
  private void settleFinished() throws InterruptedException {
    if (!finished.isEmpty() && !journal.flush() && lane.role() == Role.SHADOW) {
      // Recorded as an absence, so that the wait is not held against the broker.
      journal.append(new Detached(journal.now(), lane));
      do {
        Thread.sleep(DISK_RETRY.toMillis());
      } while (!journal.flush());
      journal.append(new Attached(journal.now(), lane));
    }
    finished.forEach(copy -> copy.delivery().settle(copy.settlement()));
    finished.forEach(copy -> copy.delivery().flush());
    finished.clear();
  }

  /** A step that throws has failed, and must not end the lane's thread. */
  private static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> step) {
    try {
      return step.get();
    } catch (RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  private void after(long micros, Runnable step) {
    CompletableFuture.delayedExecutor(micros, TimeUnit.MICROSECONDS, inbox::add).execute(step);
  }

  private record Finished(Delivery delivery, Settlement settlement) {}
}
