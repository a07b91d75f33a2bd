package dev.hopover.consumer;

import dev.hopover.Stamp;
import org.jspecify.annotations.Nullable;

/**
 * One copy in a lane's hands.
 *
 * @param key what it has to keep its order with; null for nothing
 */
record Job(Stamp stamp, Delivery delivery, @Nullable Object key) {}
