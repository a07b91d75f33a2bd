package dev.hopover.consumer;

import dev.hopover.BadInputException;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.Threads;
import dev.hopover.config.Config;
import dev.hopover.config.Simulation;
import dev.hopover.evidence.Journal;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;

/** Ack-only consumers that simulate each route's work and record what arrives. Thread-safe. */
public final class ShadowConsumer implements AutoCloseable {
  private final ConsumerEngine engine;
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Threads.named("work"));

  private ShadowConsumer(
      Config config,
      Journal journal,
      List<Role> roles,
      Function<Lane, ? extends Collection<String>> liveQueues) {
    engine = new ConsumerEngine(config, journal);
    try {
      for (Lane lane : config.lanes(roles)) {
        Simulation simulation = config.route(lane.route()).shadow();
        engine.attach(
            lane,
            simulation.workers(),
            simulation.prefetch(),
            new SimulatedWork(simulation, timer),
            () -> liveQueues.apply(lane));
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /**
   * Consumes every route's shadow destinations on both brokers, and no live one.
   *
   * @param journal close it after this consumer
   */
  public static ShadowConsumer start(Config config, Journal journal) {
    return new ShadowConsumer(config, journal, List.of(Role.SHADOW), lane -> List.of());
  }

  /** Stands in for a run's application too, by consuming the live test destinations as well. */
  public static ShadowConsumer rehearse(
      Config config, Journal journal, Function<Lane, ? extends Collection<String>> liveQueues) {
    if (config.rehearsal() == null) {
      throw new BadInputException("only a run's live copies may be acked without doing their work");
    }
    return new ShadowConsumer(config, journal, List.of(Role.values()), liveQueues);
  }

  /** How many copies were acked so far. */
  public long acked() {
    return engine.acked();
  }

  /** When a copy last arrived or was settled, by the journal's clock; 0 before the first. */
  public long lastActiveAt() {
    return engine.lastActiveAt();
  }

  /** Finishes the work in hand and leaves the rest with the brokers. */
  @Override
  public void close() {
    engine.close();
    timer.shutdownNow();
  }
}
