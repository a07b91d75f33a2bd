package dev.hopover.flags;

import dev.hopover.config.Config;
import java.util.List;
import java.util.function.Function;

/** Where flags and their history are kept. Thread-safe, and safe across processes. */
public interface FlagStore {

  static FlagStore of(Config config) {
    return new FileFlagStore(config.flags(), FlagWatcher.savedSnapshot(config));
  }

  /**
   * The current flags.
   *
   * @throws UnreachableException if the store is missing, empty or unreadable
   */
  Flags read();

  /**
   * Creates a store with everyone on RabbitMQ; false, and nothing changes, if there is one.
   *
   * @throws UnreachableException if there was one, and it has gone
   */
  boolean create();

  /**
   * Applies the function to the current flags under a lock, and stores all of its result or none.
   */
  Update update(Function<Flags, Update> change);

  /** Oldest first. */
  List<Flip> history();

  /** New flags, and the history that explains them. */
  record Update(Flags flags, List<Flip> flips) {}
}
