package dev.hopover.migration.shadow;

import dev.hopover.Lane;
import dev.hopover.Micros;
import dev.hopover.Role;
import dev.hopover.UnreachableException;
import dev.hopover.brokers.Connections;
import dev.hopover.config.Config;
import dev.hopover.consumer.ShadowConsumer;
import dev.hopover.evidence.Holding;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.ProcessEvent.Sample;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.migration.sampling.Sampler;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ack-only consumers and the sampler, sharing one journal. */
public final class Shadowing implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Shadowing.class);
  private static final Duration POLL = Duration.ofMillis(250);
  private static final long QUIET = Micros.SECOND;

  /** Messages that are not due may be so for days, so they are waited for only this long. */
  private static final long QUIET_WITH_DELAYED = 15 * Micros.SECOND;

  private final Config config;
  private final Journal journal;
  private final Sampler sampler;
  private volatile @Nullable ShadowConsumer consumer;
  private List<Lane> lanes = List.of();
  private long startedAt;

  /** Starts sampling. The first sample shows whether anyone else has consumed in the meantime. */
  public Shadowing(Config config, PulsarAdministration pulsar) {
    this.config = config;
    journal = Journal.open(config, Clock.systemUTC());
    try {
      sampler = new Sampler(config, pulsar, journal);
      sampler.sample(true);
      if (!journal.flush()) {
        throw new UnreachableException(
            null,
            "cannot write evidence into %s; free space or fix its permissions",
            config.evidence());
      }
    } catch (RuntimeException e) {
      journal.close();
      throw e;
    }
    sampler.startInBackground();
  }

  /** Creates the shadow namespaces, and consumes the shadow destinations. */
  public static Shadowing start(Config config, PulsarAdministration pulsar) {
    Connections.check(config);
    pulsar.prepareShadowNamespaces(config);
    Shadowing shadowing = new Shadowing(config, pulsar);
    try {
      shadowing.consuming(ShadowConsumer.start(config, shadowing.journal), List.of(Role.SHADOW));
    } catch (RuntimeException e) {
      shadowing.close();
      throw e;
    }
    return shadowing;
  }

  /** Consumes a run's destinations, the live ones too. */
  public void rehearse(Function<Lane, List<String>> liveQueues) {
    consuming(ShadowConsumer.rehearse(config, journal, liveQueues), List.of(Role.values()));
  }

  public long acked() {
    ShadowConsumer running = consumer;
    return running == null ? 0 : running.acked();
  }

  /** How long ago a copy last arrived or was settled. */
  public Duration quietFor() {
    return Micros.toDuration(journal.now() - lastActiveAt());
  }

  /**
   * Returns when the brokers hold nothing that is due for these consumers, or on {@code enough}.
   */
  public void awaitIdle(BooleanSupplier enough) throws InterruptedException {
    while (!enough.getAsBoolean() && !isIdle()) {
      Thread.sleep(POLL.toMillis());
    }
  }

  /** Ends with a sample after the last ack, by which a copy that never came can be called lost. */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    sampler.close();
    if (consumer != null) {
      consumer.close();
    }
    try {
      sampler.sample(true);
    } catch (UnreachableException e) {
      LOG.warn("The last sample is missing: {}", e.getMessage());
    }
    journal.close();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void consuming(ShadowConsumer started, List<Role> roles) {
    consumer = started;
    lanes = config.lanes(roles);
    startedAt = journal.now();
  }

  private boolean isIdle() {
    if (journal.now() - lastActiveAt() < QUIET) {
      return false;
    }
    List<Sample> samples =
        sampler.sample(false).stream().filter(sample -> lanes.contains(sample.lane())).toList();
    List<Holding> holdings =
        samples.stream().flatMap(sample -> sample.holdings().stream()).toList();
    boolean delayed =
        samples.stream().anyMatch(sample -> sample.waiting() > 0)
            || holdings.stream().anyMatch(holding -> holding.backlog() > 0);
    long quietUntil = lastActiveAt() + (delayed ? QUIET_WITH_DELAYED : 0);
    return samples.stream().allMatch(sample -> sample.asOf() > quietUntil)
        && holdings.stream().allMatch(holding -> holding.backlog() <= holding.delayed());
  }

  private long lastActiveAt() {
    return Math.max(startedAt, consumer == null ? 0 : consumer.lastActiveAt());
  }
}
