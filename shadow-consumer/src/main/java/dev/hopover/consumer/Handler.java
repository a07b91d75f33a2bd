package dev.hopover.consumer;

import dev.hopover.Stamp;
import dev.hopover.evidence.Settlement;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The work done on a copy. It must not block: it holds a worker until its result completes. */
interface Handler {
  /** Runs on the lane's thread. A result that completes exceptionally is a nack. */
  CompletableFuture<Settlement> handle(Stamp stamp, Delivery delivery);

  /** Null has the copy acked unhandled: left alone, it would fill the prefetch. */
  default @Nullable Stamp stampOf(Delivery delivery) {
    return delivery.stamp();
  }
}
