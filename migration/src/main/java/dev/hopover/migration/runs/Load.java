package dev.hopover.migration.runs;

import dev.hopover.config.Config;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.publisher.Message;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Publishes a timetable. A message that leaves late still counts its lag from its intended time, so
 * a stall shows in the lag instead of hiding in a lower rate.
 */
final class Load {
  /** Flat out, this many unconfirmed copies keep the brokers busy without shedding any. */
  private static final int WINDOW = 2000;

  private static final int WINDOW_BYTES = 8 << 20;
  private static final long PAUSE_NANOS = 200_000;

  private final Scenario scenario;
  private final Config config;
  private final DualPublisher publisher;
  private final byte[] noise;
  private final LongAdder published = new LongAdder();
  private final LongAdder copies = new LongAdder();
  private volatile Instant lastDue = Instant.EPOCH;

  Load(Scenario scenario, Config config, DualPublisher publisher) {
    this.scenario = scenario;
    this.config = config;
    this.publisher = publisher;
    noise =
        new byte
            [scenario.routes().stream()
                .mapToInt(traffic -> traffic.payload().max())
                .max()
                .orElse(0)];
    new SplittableRandom(1).nextBytes(noise);
  }

  void run() throws InterruptedException {
    Scenario.Pace pace = scenario.pace();
    long limit = pace.limit() == null ? Long.MAX_VALUE : pace.limit().toNanos();
    int window = Math.max(2, Math.min(WINDOW, WINDOW_BYTES / (noise.length + 1)));
    Instant start = Instant.now();
    long startNanos = System.nanoTime();
    for (Timetable timetable = new Timetable(scenario);
        timetable.hasNext() && System.nanoTime() - startNanos < limit; ) {
      Timetable.Entry entry = timetable.next();
      Message.Builder message =
          Message.to(entry.route(), entry.customer())
              .payload(Arrays.copyOf(noise, entry.bytes()))
              .delay(entry.delay());
      if (config.route(entry.route()).ordered()) {
        message.orderingKey("key-" + entry.orderingKey());
      }
      if (pace.isFlatOut()) {
        pauseWhile(() -> publisher.openCopies() >= window ? PAUSE_NANOS : 0);
      } else {
        pauseWhile(() -> entry.nanos() - (System.nanoTime() - startNanos));
        message.intendedAt(start.plusNanos(entry.nanos()));
      }
      publish(message.build());
      published.increment();
      if (!entry.delay().isZero()) {
        lastDue = Collections.max(List.of(lastDue, Instant.now().plus(entry.delay())));
      }
    }
  }

  @SuppressWarnings(
      "FutureReturnValueIgnored") // Failures are in the evidence, and so in the report.
  void publish(Message message) {
    publisher
        .publish(message)
        .thenAccept(confirmed -> copies.add(confirmed.stage().shadow() == null ? 1 : 2));
  }

  void awaitConfirms() throws InterruptedException {
    pauseWhile(() -> publisher.openCopies() > 0 ? PAUSE_NANOS : 0);
  }

  long published() {
    return published.sum();
  }

  /** How many copies consumers can expect at most. */
  long copies() {
    return copies.sum();
  }

  Instant lastDue() {
    return lastDue;
  }

  private static void pauseWhile(LongSupplier nanosLeft) throws InterruptedException {
    long left;
    do {
      left = nanosLeft.getAsLong();
      LockSupport.parkNanos(left);
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    } while (left > 0);
  }
}
