package dev.hopover.migration.sampling;

import dev.hopover.Broker;
import dev.hopover.Micros;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.config.Config;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.ProcessEvent.Sample;
import dev.hopover.migration.admin.PulsarAdministration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes samples of both brokers into a journal, on demand and in the background. Thread-safe. */
public final class Sampler implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Sampler.class);
  private static final Duration TICK = Duration.ofMillis(100);
  private static final long SHORTEST_PAUSE = Micros.SECOND / 2;

  /** Pulsar is asked topic by topic, so the pause between rounds grows with the topics. */
  private static final long PAUSE_PER_TOPIC = 10_000;

  private static final long THOROUGH_EVERY = 8 * Micros.SECOND;

  private final Journal journal;
  private final List<Inspector> inspectors = new ArrayList<>();
  private final Set<Inspector> failing = new HashSet<>();
  private Threads.@Nullable Repeating background;
  private long nextAt;
  private long lastThoroughAt;

  public Sampler(Config config, PulsarAdministration pulsar, Journal journal) {
    this.journal = journal;
    inspectors.add(new PulsarInspector(config, pulsar, journal::now));
    if (config.rabbitmq().management() != null) {
      inspectors.add(new RabbitInspector(config, journal::now));
    }
  }

  /**
   * Takes one sample of every lane now.
   *
   * @throws UnreachableException if a broker does not answer
   */
  public synchronized List<Sample> sample(boolean thorough) {
    List<Sample> samples = new ArrayList<>();
    inspectors.forEach(inspector -> samples.addAll(record(inspector, thorough)));
    restAfter(samples);
    return samples;
  }

  /** Keeps sampling until closed, through outages. */
  public void startInBackground() {
    background = Threads.repeat("sampler", TICK, this::sampleIfDue);
  }

  @Override
  public void close() {
    if (background != null) {
      background.close();
    }
  }

  private synchronized void sampleIfDue() {
    if (journal.now() < nextAt) {
      return;
    }
    boolean thorough = journal.now() - lastThoroughAt >= THOROUGH_EVERY;
    List<Sample> samples = new ArrayList<>();
    for (Inspector inspector : inspectors) {
      try {
        samples.addAll(record(inspector, thorough));
        failing.remove(inspector);
      } catch (UnreachableException e) {
        if (failing.add(inspector)) {
          LOG.warn("Sampling goes on without one broker for now: {}", e.getMessage());
        }
      }
    }
    restAfter(samples);
  }

  private List<Sample> record(Inspector inspector, boolean thorough) {
    if (thorough) {
      lastThoroughAt = journal.now();
    }
    List<Sample> samples = inspector.sample(thorough);
    samples.forEach(journal::append);
    return samples;
  }

  private void restAfter(List<Sample> samples) {
    long topics =
        samples.stream()
            .filter(sample -> sample.lane().broker() == Broker.PULSAR)
            .mapToLong(sample -> sample.holdings().size())
            .sum();
    nextAt = journal.now() + Math.max(SHORTEST_PAUSE, topics * PAUSE_PER_TOPIC);
  }
}
