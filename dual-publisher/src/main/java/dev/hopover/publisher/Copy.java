package dev.hopover.publisher;

import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.evidence.Position;
import dev.hopover.evidence.Result;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One copy of a message on its way to one broker. It ends once, whichever thread gets there first.
 */
final class Copy {
  private enum State {
    WAITING,
    SENT,
    ENDED
  }

  final Envelope envelope;
  final Stamp stamp;
  final long createdNanos = System.nanoTime();

  private final Outbox outbox;
  private final Consumer<@Nullable Fault> whenEnded;
  private final AtomicReference<State> state = new AtomicReference<>(State.WAITING);

  /** The outbox's queue and the wait for a result each keep the copy in memory. */
  private final AtomicInteger holders = new AtomicInteger(2);

  Copy(Envelope envelope, Stamp stamp, Outbox outbox, Consumer<@Nullable Fault> whenEnded) {
    this.envelope = envelope;
    this.stamp = stamp;
    this.outbox = outbox;
    this.whenEnded = whenEnded;
  }

  /** Call just before writing to the broker. False if the copy was given up, and must not go. */
  boolean markSent() {
    return state.compareAndSet(State.WAITING, State.SENT);
  }

  void confirm(List<String> destinations, @Nullable Position position) {
    if (state.getAndSet(State.ENDED) != State.ENDED) {
      outbox.recordConfirmed(this, destinations, position);
      whenEnded.accept(null);
    }
  }

  void fail(Fault fault) {
    if (state.getAndSet(State.ENDED) != State.ENDED) {
      end(fault);
    }
  }

  /** Stops waiting. What that means depends on whether the copy has left. */
  void giveUp(String cause, String explanation) {
    State last = state.getAndSet(State.ENDED);
    if (last != State.ENDED) {
      Result unsent = stamp.role() == Role.SHADOW ? Result.SHED : Result.FAILED;
      end(Fault.of(last == State.SENT ? Result.UNKNOWN : unsent, cause, explanation));
    }
  }

  /** True for the last holder. */
  boolean letGo() {
    return holders.decrementAndGet() == 0;
  }

  private void end(Fault fault) {
    outbox.recordFault(this, fault);
    whenEnded.accept(fault);
  }
}
