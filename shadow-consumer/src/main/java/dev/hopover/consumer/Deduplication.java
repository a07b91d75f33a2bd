package dev.hopover.consumer;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Skips work that has been done. Two copies of a message that come at once take turns. */
final class Deduplication {
  private static final Logger LOG = LoggerFactory.getLogger(DualConsumer.class);

  private final HandledIds handled;
  private final Executor workers;
  private final Map<String, CompletableFuture<?>> latest = new ConcurrentHashMap<>();

  Deduplication(HandledIds handled, Executor workers) {
    this.handled = handled;
    this.workers = workers;
  }

  /** Completes with whether the work was done now. */
  CompletableFuture<Boolean> once(String key, Supplier<CompletableFuture<?>> work) {
    CompletableFuture<Boolean> over = new CompletableFuture<>();
    CompletableFuture<?> earlier =
        requireNonNullElse(latest.put(key, over), CompletableFuture.completedFuture(true));
    return earlier
        .thenComposeAsync(
            unused ->
                handled.contains(key)
                    ? CompletableFuture.completedFuture(false)
                    : work.get().thenApplyAsync(done -> remember(key), workers),
            workers)
        .whenComplete(
            (done, failure) -> {
              latest.remove(key, over);
              over.complete(true);
            });
  }

  /** The work is done, so failing to note that must not have it retried. */
  private boolean remember(String key) {
    try {
      handled.add(key);
    } catch (RuntimeException e) {
      LOG.warn("Cannot note that a message was handled; a duplicate of it would not be skipped", e);
    }
    return true;
  }
}
