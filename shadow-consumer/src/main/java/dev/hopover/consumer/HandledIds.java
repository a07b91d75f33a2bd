package dev.hopover.consumer;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Remembers which messages were handled. One in a database serves a whole fleet, and outlasts a
 * restart. Several threads call it at once, but never for the same key.
 */
public interface HandledIds {
  /** The key holds the route, the subscriber, the customer and {@link Incoming#id}. */
  boolean contains(String key);

  /** Called after the handler has succeeded, and before the ack. */
  void add(String key);

  /** Remembers so many of the latest, in this process alone. */
  static HandledIds inMemory(int capacity) {
    Set<String> keys = new LinkedHashSet<>();
    return new HandledIds() {
      @Override
      public synchronized boolean contains(String key) {
        return keys.contains(key);
      }

      @Override
      public synchronized void add(String key) {
        if (keys.add(key) && keys.size() > capacity) {
          keys.remove(keys.iterator().next());
        }
      }
    };
  }
}
