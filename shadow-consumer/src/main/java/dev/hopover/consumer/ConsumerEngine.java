package dev.hopover.consumer;

import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.brokers.Connections;
import dev.hopover.config.Config;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.ProcessEvent.Attached;
import dev.hopover.evidence.ProcessEvent.Detached;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.pulsar.client.api.PulsarClient;

/** Runs handlers on lanes of either broker, and keeps their evidence in one journal. */
final class ConsumerEngine {
  private final Config config;
  private final Journal journal;
  private final List<Running> lanes = new CopyOnWriteArrayList<>();
  private final Map<Use, PulsarClient> pulsarClients = new ConcurrentHashMap<>();

  ConsumerEngine(Config config, Journal journal) {
    this.config = config;
    this.journal = journal;
  }

  void attach(Lane lane, int workers, int prefetch, Handler handler, Places places) {
    LaneSetup setup =
        new LaneSetup(config, lane, journal, workers, prefetch, () -> places.of(lane));
    Source source =
        lane.broker() == Broker.RABBITMQ
            ? new RabbitSource(setup)
            : new PulsarSource(
                setup,
                pulsarClient(new Use(lane.role(), PulsarSource.MEMORY_BYTES)),
                new PulsarRequeuer(setup, () -> pulsarClient(new Use(lane.role(), 0))));
    journal.append(new Attached(journal.now(), lane, true));
    LaneWorkers laneWorkers = new LaneWorkers(setup, handler);
    lanes.add(new Running(lane, source, laneWorkers));
    source.start(laneWorkers::offer);
    // Subscribing to thousands of topics takes a while, which is no lag of the broker's.
    journal.append(new Attached(journal.now(), lane));
  }

  long ended() {
    return lanes.stream().mapToLong(running -> running.workers().ended()).sum();
  }

  long lastActiveAt() {
    return lanes.stream().mapToLong(running -> running.workers().lastActiveAt()).max().orElse(0);
  }

  void close(boolean finishWork) {
    boolean interrupted = Thread.interrupted();
    lanes.forEach(running -> running.workers().stop(finishWork));
    for (Running running : lanes) {
      running.workers().awaitStop();
      running.source().close();
      journal.append(new Detached(journal.now(), running.lane()));
    }
    pulsarClients.values().forEach(Connections::close);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private PulsarClient pulsarClient(Use use) {
    return pulsarClients.computeIfAbsent(
        use, unused -> Connections.pulsar(config.pulsar(), use.memoryLimit()));
  }

  /**
   * Retries are bounded by the prefetch, and need a client whose memory receiving cannot use up.
   */
  private record Use(Role role, long memoryLimit) {}

  private record Running(Lane lane, Source source, LaneWorkers workers) {}
}
