package dev.hopover.publisher;

import static java.util.Objects.requireNonNull;

import dev.hopover.BadInputException;
import dev.hopover.Broker;
import dev.hopover.Micros;
import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.StreamId;
import dev.hopover.Threads;
import dev.hopover.config.Config;
import dev.hopover.evidence.Journal;
import dev.hopover.flags.FlagWatcher;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.togglz.core.repository.StateRepository;

/**
 * Publishes each message's live copy to one broker and, in the stages shadow and cutover, a shadow
 * copy to the other. Thread-safe: an application needs one. It connects to a broker on first use.
 */
public final class DualPublisher implements AutoCloseable {
  private static final Duration SWEEP_INTERVAL = Duration.ofMillis(250);

  private final Config config;
  private final Clock clock;
  private final Duration bufferWait;
  private final Duration closeTimeout;
  private final FlagWatcher flags;
  private final Journal journal;
  private final Map<Broker, Outbox> live = new EnumMap<>(Broker.class);
  private final Map<Broker, Outbox> shadow = new EnumMap<>(Broker.class);
  private final List<Outbox> outboxes;
  private final Threads.Repeating sweeper;
  private final Map<StreamId, PublishStream> streams = new ConcurrentHashMap<>();
  private final AtomicBoolean closed = new AtomicBoolean();

  private DualPublisher(Builder builder) {
    config = builder.config;
    clock = builder.clock;
    bufferWait = builder.bufferWait;
    closeTimeout = builder.closeTimeout;
    flags =
        builder.flags == null
            ? FlagWatcher.watch(config)
            : FlagWatcher.watch(config, builder.flags);
    journal = Journal.open(config, clock);
    for (Broker broker : Broker.values()) {
      live.put(broker, new Outbox(config, broker, Role.LIVE, journal, builder.liveBufferBytes));
      shadow.put(
          broker, new Outbox(config, broker, Role.SHADOW, journal, builder.shadowBufferBytes));
    }
    List<Outbox> all = Stream.concat(live.values().stream(), shadow.values().stream()).toList();
    Duration confirmTimeout = builder.confirmTimeout;
    outboxes = all;
    sweeper =
        Threads.repeat(
            "timeouts",
            SWEEP_INTERVAL,
            () -> all.forEach(outbox -> outbox.giveUpOlderThan(confirmTimeout)));
  }

  /** Opens a publisher on a hopover.yaml, with the default limits. */
  public static DualPublisher open(Path configFile) {
    return builder(Config.load(configFile)).open();
  }

  public static Builder builder(Config config) {
    return new Builder(config);
  }

  /**
   * Returns at once, unless the live buffer is full.
   *
   * @return completes when the live broker confirms, or with a {@link PublishException}. It does so
   *     on a client's network thread, so do not block in its callbacks.
   * @throws BadInputException if the route is unknown or does not accept the message
   */
  public CompletableFuture<Confirmation> publish(Message message) {
    PublishStream stream = stream(message.route, message.customer);
    Instant now = clock.instant();
    Envelope envelope = Envelope.of(message, stream, now);
    Stage stage = flags.current().stageOf(message.route, message.customer);
    Outbox liveOutbox = requireNonNull(live.get(stage.live()));
    Outbox shadowOutbox = shadow.get(stage.shadow());
    boolean hasRoom = liveOutbox.reserve(envelope, bufferWait);
    CompletableFuture<Confirmation> confirmation = new CompletableFuture<>();
    synchronized (stream) {
      long sequence = stream.takeSequence();
      journal.append(envelope.published(Micros.of(now), stream, sequence, stage));
      liveOutbox.accept(
          envelope,
          stream.id,
          sequence,
          hasRoom,
          fault -> {
            String messageId = stream.id.messageId(sequence);
            if (fault == null) {
              confirmation.complete(new Confirmation(messageId, stage));
            } else {
              confirmation.completeExceptionally(
                  new PublishException(stage.live(), messageId, fault));
            }
          });
      if (shadowOutbox != null) {
        shadowOutbox.accept(
            envelope,
            stream.id,
            sequence,
            shadowOutbox.reserve(envelope, Duration.ZERO),
            fault -> {});
      }
    }
    return confirmation;
  }

  /** Opens the destinations that such a message has at a stage, so that the first need not wait. */
  public CompletableFuture<Void> prepare(Message example, Stage stage) {
    Address address = stream(example.route, example.customer).address(example.variables);
    return CompletableFuture.allOf(
        Stream.of(live.get(stage.live()), shadow.get(stage.shadow()))
            .filter(Objects::nonNull)
            .map(outbox -> outbox.prepare(address))
            .toArray(CompletableFuture<?>[]::new));
  }

  /** How many live and shadow copies wait to be sent or confirmed. */
  public int openCopies() {
    int copies = 0;
    for (Outbox outbox : outboxes) {
      copies += outbox.openCopies();
    }
    return copies;
  }

  /** Waits for open copies up to the close timeout, then settles every future. */
  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    boolean interrupted = Thread.interrupted();
    long start = System.nanoTime();
    while (openCopies() > 0 && System.nanoTime() - start < closeTimeout.toNanos()) {
      LockSupport.parkNanos(1_000_000);
    }
    sweeper.close();
    outboxes.forEach(Outbox::close);
    flags.close();
    journal.close();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private PublishStream stream(String route, String customer) {
    if (closed.get()) {
      throw new IllegalStateException("the publisher is closed");
    }
    StreamId id = new StreamId(journal.id(), route, customer);
    PublishStream known = streams.get(id);
    return known != null
        ? known
        : streams.computeIfAbsent(id, unused -> new PublishStream(id, config.route(route)));
  }

  /** Holds every limit of a publisher. */
  public static final class Builder {
    private final Config config;
    private @Nullable StateRepository flags;
    private Clock clock = Clock.systemUTC();
    private int liveBufferBytes = 32 << 20;
    private int shadowBufferBytes = 32 << 20;
    private Duration bufferWait = Duration.ofSeconds(10);
    private Duration confirmTimeout = Duration.ofSeconds(30);
    private Duration closeTimeout = Duration.ofSeconds(15);

    private Builder(Config config) {
      this.config = config;
    }

    /** Reads the flags from here instead of the configured file. */
    public Builder flags(StateRepository repository) {
      flags = repository;
      return this;
    }

    public Builder clock(Clock clock) {
      this.clock = clock;
      return this;
    }

    /** For each broker. When it is full, {@code publish} waits. */
    public Builder liveBufferBytes(int bytes) {
      liveBufferBytes = positive(bytes);
      return this;
    }

    /** For each broker. When it is full, shadow copies are shed. */
    public Builder shadowBufferBytes(int bytes) {
      shadowBufferBytes = positive(bytes);
      return this;
    }

    /** How long {@code publish} waits for room in the live buffer before the message fails. */
    public Builder bufferWait(Duration limit) {
      bufferWait = limit;
      return this;
    }

    public Builder confirmTimeout(Duration limit) {
      confirmTimeout = limit;
      return this;
    }

    public Builder closeTimeout(Duration limit) {
      closeTimeout = limit;
      return this;
    }

    /**
     * Reads the flags and starts the publisher.
     *
     * @throws UnreachableException if neither the flags nor a stand-in for them can be read
     */
    public DualPublisher open() {
      return new DualPublisher(this);
    }

    private static int positive(int bytes) {
      if (bytes < 1) {
        throw new BadInputException("a buffer needs at least one byte, not %d", bytes);
      }
      return bytes;
    }
  }
}
