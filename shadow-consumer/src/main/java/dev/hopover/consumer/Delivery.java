package dev.hopover.consumer;

import dev.hopover.Stamp;
import dev.hopover.evidence.Settlement;
import org.jspecify.annotations.Nullable;

/** One copy as a broker handed it over. */
interface Delivery {

  /** Null for a message that no Hopover publisher sent. */
  @Nullable Stamp stamp();

  byte[] payload();

  /** True if the broker has taken the copy back, so that work on it would be done twice. */
  default boolean isRevoked() {
    return false;
  }

  /** Does not wait. If the connection is gone, the broker delivers the copy again. */
  void settle(Settlement settlement);

  /** Ends a round of settling, and sends whatever was gathered in it. */
  default void flush() {}
}
