package dev.hopover.consumer;

import java.util.IdentityHashMap;
import org.apache.pulsar.client.api.Consumer;

/**
 * A limit for each topic, which is paused when it has reached it. On an ordered route copies wait
 * behind one that fails, and with one limit for all they would shut every other customer out.
 */
final class TopicBudgets implements Room {
  private final int each;
  private final IdentityHashMap<Consumer<?>, Integer> unsettled = new IdentityHashMap<>();

  TopicBudgets(int each) {
    this.each = each;
  }

  @Override
  public void take(Consumer<?> topic, Runnable step) {
    synchronized (this) {
      if (unsettled.merge(topic, 1, Integer::sum) == each) {
        topic.pause();
      }
    }
    step.run();
  }

  @Override
  public synchronized void release(Consumer<?> topic) {
    int left = unsettled.merge(topic, -1, Integer::sum);
    if (left == each - 1) {
      topic.resume();
    }
    if (left == 0) {
      unsettled.remove(topic);
    }
  }
}
