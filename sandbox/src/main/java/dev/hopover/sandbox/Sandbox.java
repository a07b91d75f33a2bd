package dev.hopover.sandbox;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A private RabbitMQ and a private Pulsar on free loopback ports, with their data and logs in one
 * directory. Thread-safe, and any number can run at once in different directories.
 *
 * <p>A start that fails or is interrupted throws {@link SandboxException} and leaves no process. A
 * later start in the same directory has the same ports and data.
 */
public final class Sandbox implements AutoCloseable {
  /** How often RabbitMQ refreshes the figures that its management API reports. */
  public static final Duration STATISTICS_INTERVAL = Duration.ofSeconds(1);

  private static final double USUAL_WATERMARK = 0.4;

  private final Supervisor supervisor;
  private volatile RabbitBroker rabbit;
  private volatile PulsarBroker pulsar;

  /** Keys and values for each broker's configuration file, beside the sandbox's own. */
  public record Settings(Map<String, String> rabbitmq, Map<String, String> pulsar) {
    public static final Settings NONE = new Settings(Map.of(), Map.of());
  }

  private Sandbox(Supervisor supervisor, RabbitBroker rabbit, PulsarBroker pulsar) {
    this.supervisor = supervisor;
    this.rabbit = rabbit;
    this.pulsar = pulsar;
  }

  /** Returns when both brokers are usable. They end on {@link #close}, or when this JVM does. */
  public static Sandbox start(Path dir) {
    return start(dir, Settings.NONE);
  }

  private static Sandbox start(Path dir, Settings settings) {
    try {
      return launch(new SandboxDirectory(dir), settings);
    } catch (IOException | InterruptedException e) {
      if (e instanceof InterruptedException || Thread.currentThread().isInterrupted()) {
        Thread.currentThread().interrupt();
        throw new SandboxException("The sandbox in " + dir + " was interrupted while starting", e);
      }
      throw unusable(dir, e);
    }
  }

  /** Like {@link #start}, in a temporary directory that is deleted when the brokers end. */
  public static Sandbox startTemporary(Settings settings) {
    Path parent = Path.of(System.getProperty("java.io.tmpdir"));
    try {
      Path dir = Files.createTempDirectory(parent, "hopover-sandbox-");
      Sandbox sandbox = start(dir, settings);
      // Only now, because a failed start's message points to a log in there.
      sandbox.supervisor.discardAfterStop(dir);
      return sandbox;
    } catch (IOException e) {
      throw unusable(parent, e);
    }
  }

  /**
   * Like {@link #start}, but the brokers outlive this JVM and its terminal, until {@link #stop}.
   */
  public static Endpoints startDetached(Path dir) {
    Sandbox sandbox = start(dir);
    sandbox.supervisor.detach();
    return sandbox.endpoints();
  }

  /**
   * Stops the sandbox in a directory, whichever process started it, and keeps its data.
   *
   * @return false if nothing was running
   */
  public static boolean stop(Path dir) {
    try {
      SandboxDirectory directory = new SandboxDirectory(dir);
      List<ProcessId> running = directory.running();
      Terminator.end(running, true);
      directory.withdrawEndpoints();
      return !running.isEmpty();
    } catch (IOException e) {
      throw unusable(dir, e);
    }
  }

  public Endpoints endpoints() {
    return new Endpoints(
        rabbit.amqp(),
        rabbit.management(),
        pulsar.service(),
        pulsar.admin(),
        rabbit.process().pid(),
        pulsar.process().pid());
  }

  /** Kills RabbitMQ as kill -9 does, starts it again, and returns when it is usable. */
  public void crashRabbitMq() {
    crash(
        rabbit.process(),
        next -> rabbit = new RabbitBroker(next, rabbit.ports(), rabbit.erl()),
        rabbit::isReady);
  }

  /** The same for Pulsar. */
  public void crashPulsar() {
    crash(
        pulsar.process(),
        next -> pulsar = new PulsarBroker(next, pulsar.ports(), pulsar.login()),
        pulsar::isReady);
  }

  /** Raises RabbitMQ's memory alarm, which blocks every publisher, or clears it. */
  public void setMemoryAlarm(boolean raised) throws IOException, InterruptedException {
    if (!supervisor.run(
        rabbit.settingWatermark(raised ? 0.0 : USUAL_WATERMARK), rabbit.process().log())) {
      throw rabbit.process().failure("did not change its memory limit");
    }
  }

  /** Returns when every process has ended. Does nothing the second time. */
  @Override
  public void close() {
    supervisor.stop();
  }

  private void crash(Child broker, Consumer<Child> replace, BooleanSupplier ready) {
    try {
      Child next = supervisor.crash(broker);
      replace.accept(next);
      supervisor.await(next, ready);
      supervisor.announce(endpoints());
    } catch (IOException e) {
      throw broker.failure("could not be started again (" + e + ")");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw broker.failure("was interrupted while starting again");
    }
  }

  @SuppressWarnings("try") // The claim is only held.
  private static Sandbox launch(SandboxDirectory directory, Settings settings)
      throws IOException, InterruptedException {
    Path pulsarJars = PulsarBroker.jars();
    try (Closeable claim = directory.claim();
        Ports ports = Ports.reserve(directory.brokers())) {
      Supervisor supervisor = Supervisor.of(directory);
      try {
        // Pulsar is the slower one, so it boots while RabbitMQ is found or downloaded.
        PulsarBroker pulsar =
            PulsarBroker.launch(
                pulsarJars, directory.brokers(), ports, settings.pulsar(), supervisor);
        RabbitBroker rabbit =
            RabbitBroker.launch(
                RabbitInstallation.locate(supervisor),
                directory.brokers(),
                ports,
                settings.rabbitmq(),
                supervisor);
        supervisor.await(rabbit.process(), rabbit::isReady);
        supervisor.await(pulsar.process(), pulsar::isReady);
        Sandbox sandbox = new Sandbox(supervisor, rabbit, pulsar);
        supervisor.announce(sandbox.endpoints());
        return sandbox;
      } catch (Throwable e) {
        supervisor.stop();
        throw e;
      }
    }
  }

  private static SandboxException unusable(Path dir, Exception cause) {
    return new SandboxException(
        "Cannot use %s for a sandbox (%s): choose a directory that you can write to"
            .formatted(dir, cause),
        cause);
  }
}
