package dev.hopover.consumer;

import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.Threads;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.MessageEvent.Received;
import dev.hopover.evidence.MessageEvent.Settled;
import dev.hopover.evidence.Settlement;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.LongAdder;

/**
 * Gives one lane's deliveries to a handler, a limited number at a time, and records them. One
 * thread does it all, in rounds: whatever finished in a round reaches the journal with one write,
 * and only then do its acks leave, so that killing the process cannot fake a loss.
 */
final class LaneWorkers {
  private static final Duration DISK_RETRY = Duration.ofMillis(500);
  private static final Duration STOP_LIMIT = Duration.ofSeconds(10);

  private final Lane lane;
  private final int workers;
  private final Handler handler;
  private final Journal journal;
  private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
  private final Queue<Delivery> waiting = new ArrayDeque<>();
  private final List<Finished> finished = new ArrayList<>();
  private final Thread thread;
  private int busy;
  private volatile boolean stopping;
  private volatile long lastActiveAt;
  private final LongAdder acked = new LongAdder();

  LaneWorkers(Lane lane, int workers, Handler handler, Journal journal) {
    this.lane = lane;
    this.workers = workers;
    this.handler = handler;
    this.journal = journal;
    thread = Threads.start("lane-" + lane.route(), this::run);
  }

  void offer(Delivery delivery) {
    inbox.add(() -> waiting.add(delivery));
  }

  long acked() {
    return acked.sum();
  }

  long lastActiveAt() {
    return lastActiveAt;
  }

  /** Starts no more work. */
  void stop() {
    stopping = true;
    inbox.add(() -> {});
  }

  /** Waits, within a limit, for the work in hand to be settled. */
  void awaitStop() {
    Threads.join(thread, STOP_LIMIT);
    thread.interrupt();
  }

  private void run() {
    List<Runnable> round = new ArrayList<>();
    try {
      while (!stopping || busy > 0) {
        round.add(inbox.take());
        inbox.drainTo(round);
        round.forEach(Runnable::run);
        round.clear();
        while (!stopping && busy < workers && !waiting.isEmpty()) {
          begin(waiting.remove());
        }
        settleFinished();
        lastActiveAt = journal.now();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback settles the copy either way.
  private void begin(Delivery delivery) {
    if (delivery.isRevoked()) {
      return;
    }
    Stamp stamp = delivery.stamp();
    if (stamp == null) {
      // No evidence can speak of it, and left alone it would fill the prefetch.
      finished.add(new Finished(delivery, Settlement.ACK));
      return;
    }
    boolean intact = Stamp.checksumOf(delivery.payload()) == stamp.checksum();
    journal.append(
        new Received(
            journal.now(), stamp.stream(), stamp.sequence(), lane, stamp.publishAttempt(), intact));
    busy++;
    CompletableFuture<Settlement> result =
        handler.handle(stamp, delivery).exceptionally(failure -> Settlement.NACK);
    if (result.isDone()) {
      finish(stamp, delivery, result.join());
    } else {
      result.thenAccept(settlement -> inbox.add(() -> finish(stamp, delivery, settlement)));
    }
  }

  private void finish(Stamp stamp, Delivery delivery, Settlement settlement) {
    busy--;
    journal.append(new Settled(journal.now(), stamp.stream(), stamp.sequence(), lane, settlement));
    finished.add(new Finished(delivery, settlement));
    if (settlement == Settlement.ACK) {
      acked.increment();
    }
  }

  /**
   * A shadow that cannot write has no purpose, so it pauses. Real work goes on without evidence.
   */
  private void settleFinished() throws InterruptedException {
    while (!finished.isEmpty() && !journal.flush() && lane.role() == Role.SHADOW) {
      Thread.sleep(DISK_RETRY.toMillis());
    }
    finished.forEach(copy -> copy.delivery().settle(copy.settlement()));
    finished.forEach(copy -> copy.delivery().flush());
    finished.clear();
  }

  private record Finished(Delivery delivery, Settlement settlement) {}
}
