package dev.hopover.consumer;

import java.util.ArrayDeque;
import java.util.Queue;

/** Limits how many copies are unsettled at once, without keeping a thread waiting. Thread-safe. */
final class Budget {
  private final Queue<Runnable> waiting = new ArrayDeque<>();
  private int free;

  Budget(int size) {
    free = size;
  }

  /** Takes a place for the step: now, or when one is released. */
  void whenFree(Runnable step) {
    synchronized (this) {
      if (free == 0) {
        waiting.add(step);
        return;
      }
      free--;
    }
    step.run();
  }

  void release() {
    Runnable next;
    synchronized (this) {
      next = waiting.poll();
      if (next == null) {
        free++;
        return;
      }
    }
    next.run();
  }
}
