package dev.hopover.publisher;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.hopover.BadInputException;
import dev.hopover.Broker;
import dev.hopover.Micros;
import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.StreamId;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.brokers.Embedding;
import dev.hopover.config.Config;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.ProcessEvent.FlagsSeen;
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

  private static final String PROCESS =
      (requireNonNullElse(System.getenv("HOSTNAME"), "") + " pid " + ProcessHandle.current().pid())
          .strip();

  private final Config config;
  private final Clock clock;
  private final Duration closeTimeout;
  private final FlagWatcher flags;
  private final Journal journal;
  private final Map<Broker, Outbox> live = new EnumMap<>(Broker.class);
  private final Map<Broker, Outbox> shadow = new EnumMap<>(Broker.class);
  private final List<Outbox> outboxes;
  private final Threads.Repeating sweeper;
  private final Map<StreamId, PublishStream> streams = new ConcurrentHashMap<>();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Callbacks callbacks = new Callbacks();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private String flagsVersion = "";

  private DualPublisher(Embedding embedding, Limits limits, @Nullable StateRepository repository) {
    config = embedding.config();
    clock = embedding.clock();
    closeTimeout = limits.closeTimeout();
    flags = repository == null ? FlagWatcher.watch(config) : FlagWatcher.watch(config, repository);
    journal = Journal.open(config, clock);
    for (Broker broker : Broker.values()) {
      live.put(broker, new Outbox(embedding, limits, broker, Role.LIVE, journal));
      shadow.put(broker, new Outbox(embedding, limits, broker, Role.SHADOW, journal));
    }
    outboxes =
        Stream.of(Broker.PULSAR, Broker.RABBITMQ)
            .flatMap(broker -> Stream.of(live.get(broker), shadow.get(broker)))
            .toList();
    sweeper = Threads.repeat("timeouts", Duration.ZERO, SWEEP_INTERVAL, this::sweep);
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
   * @return completes when the live broker confirms, or with a {@link PublishException}. One thread
   *     completes them all, so a callback that blocks delays the others.
   * @throws BadInputException if the route is unknown or does not accept the message
   */
  public CompletableFuture<Confirmation> publish(Message message) {
    PublishStream stream = stream(message.route, message.customer);
    Instant now = clock.instant();
    Envelope envelope = Envelope.of(message, stream, now);
    Stage stage = flags.current().stageOf(message.route, message.customer);
    LiveCopy liveCopy =
        new LiveCopy(
            envelope,
            stream,
            stage,
            requireNonNull(live.get(stage.live())),
            requireNonNull(live.get(Broker.RABBITMQ)),
            callbacks);
    Outbox shadowOutbox = shadow.get(stage.shadow());
    synchronized (stream) {
      long sequence = stream.takeSequence();
      boolean unsampled =
          shadowOutbox != null && !stream.route.shadowCopies().includes(stream.id, sequence);
      journal.append(envelope.published(Micros.of(now), stream, sequence, stage, unsampled));
      liveCopy.send(sequence);
      if (shadowOutbox != null && !unsampled) {
        Envelope copy = envelope.forShadow(stream.id);
        shadowOutbox.accept(
            copy,
            stream,
            sequence,
            Copy.Purpose.USUAL,
            shadowOutbox.admit(copy, stream.flow(shadowOutbox)),
            fault -> {});
      }
    }
    return liveCopy.confirmation;
  }

  /** Opens the destinations that such a message has at a stage, so that the first need not wait. */
  public CompletableFuture<Void> prepare(Message example, Stage stage) {
    Address address = stream(example.route, example.customer).address(example.variables);
    CompletableFuture<Void> opened =
        CompletableFuture.allOf(
            Stream.of(live.get(stage.live()), shadow.get(stage.shadow()))
                .filter(Objects::nonNull)
                .map(outbox -> outbox.prepare(address))
                .toArray(CompletableFuture<?>[]::new));
    return CompletableFuture.anyOf(opened, ended).thenAccept(unused -> {});
  }

  /** How many live and shadow copies wait to be sent or confirmed. */
  public int openCopies() {
    // Pulsar's first: a copy that falls back enters RabbitMQ's outbox before it leaves Pulsar's.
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
    flush(closeTimeout.dividedBy(2));
    requireNonNull(live.get(Broker.PULSAR))
        .fallBack("publisher closed", "the publisher was closed before Pulsar could take it");
    flush(closeTimeout.dividedBy(2));
    sweeper.close();
    // RabbitMQ's first, so that nothing falls back to a connection that is about to be cut.
    live.values().forEach(Outbox::close);
    shadow.values().forEach(Outbox::close);
    ended.completeExceptionally(new IllegalStateException("the publisher is closed"));
    callbacks.close();
    flags.close();
    journal.close();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void flush(Duration limit) {
    long start = System.nanoTime();
    while (outboxes.stream().anyMatch(Outbox::isWorthWaitingFor)
        && System.nanoTime() - start < limit.toNanos()) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** Also records which flags are in use, so that a rollback can tell who has yet to see it. */
  private void sweep() {
    outboxes.forEach(Outbox::sweep);
    String version = flags.version();
    if (!version.equals(flagsVersion)) {
      flagsVersion = version;
      journal.append(new FlagsSeen(journal.now(), version, PROCESS));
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
  public static final class Builder extends Embedding.Builder<Builder> {
    private @Nullable StateRepository flags;

    private int liveBufferBytes = 32 << 20;
    private int shadowBufferBytes = 32 << 20;
    private Duration bufferWait = Duration.ofSeconds(10);
    private Duration confirmTimeout = Duration.ofSeconds(30);
    private Duration closeTimeout = Duration.ofSeconds(15);

    private Duration producerIdle = Duration.ofMinutes(5);

    private Builder(Config config) {
      super(config);
    }

    /** Reads the flags from here instead of the configured store. */
    public Builder flags(StateRepository repository) {
      flags = repository;
      return this;
    }

    /** For each broker. When it is full, {@code publish} waits. */
    public Builder liveBufferBytes(int bytes) {
      liveBufferBytes = positive(bytes, "a buffer's size");
      return this;
    }

    /** For each broker. When it is full, shadow copies are shed. */
    public Builder shadowBufferBytes(int bytes) {
      shadowBufferBytes = positive(bytes, "a buffer's size");
      return this;
    }

    /** How long {@code publish} waits for room in the live buffer before the message fails. */
    public Builder bufferWait(Duration limit) {
      bufferWait = limit;
      return this;
    }

    /** How long a message has for all of its attempts. */
    public Builder confirmTimeout(Duration limit) {
      confirmTimeout = limit;
      return this;
    }

    /** After this long without a message, a topic's producer is closed. */
    public Builder producerIdle(Duration limit) {
      producerIdle = limit;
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
      return new DualPublisher(
          embedding(),
          new Limits(
              liveBufferBytes,
              shadowBufferBytes,
              bufferWait,
              confirmTimeout,
              closeTimeout,
              producerIdle),
          flags);
    }

    @Override
    protected Builder self() {
      return this;
    }
  }
}
