package dev.hopover.sandbox;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * A private RabbitMQ and a private Pulsar on free loopback ports, with their data and logs in one
 * directory. Thread-safe, and any number can run at once in different directories.
 *
 * <p>A start that fails or is interrupted throws {@link SandboxException} and leaves no process. A
 * later start in the same directory has the same ports and data.
 */
public final class Sandbox implements AutoCloseable {
  /** How often RabbitMQ refreshes the figures that its management API reports. */
  public static final Duration STATISTICS_INTERVAL = Duration.ofMillis(500);

  private final Supervisor supervisor;
  private final Endpoints endpoints;

  private Sandbox(Supervisor supervisor, Endpoints endpoints) {
    this.supervisor = supervisor;
    this.endpoints = endpoints;
  }

  /** Returns when both brokers are usable. They end on {@link #close}, or when this JVM does. */
  public static Sandbox start(Path dir) {
    try {
      return launch(new SandboxDirectory(dir));
    } catch (IOException | InterruptedException e) {
      if (e instanceof InterruptedException || Thread.currentThread().isInterrupted()) {
        Thread.currentThread().interrupt();
        throw new SandboxException("The sandbox in " + dir + " was interrupted while starting", e);
      }
      throw unusable(dir, e);
    }
  }

  /** Like {@link #start}, in a temporary directory that is deleted when the brokers end. */
  public static Sandbox startTemporary() {
    Path parent = Path.of(System.getProperty("java.io.tmpdir"));
    try {
      Path dir = Files.createTempDirectory(parent, "hopover-sandbox-");
      Sandbox sandbox = start(dir);
      // Only now, because a failed start's message points to a log in there.
      sandbox.supervisor.afterStop(() -> Folders.delete(dir));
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
    return sandbox.endpoints;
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
      Terminator.end(running);
      directory.withdrawEndpoints();
      return !running.isEmpty();
    } catch (IOException e) {
      throw unusable(dir, e);
    }
  }

  public Endpoints endpoints() {
    return endpoints;
  }

  /** Returns when every process has ended. Does nothing the second time. */
  @Override
  public void close() {
    supervisor.stop();
  }

  @SuppressWarnings("try") // The claim is only held.
  private static Sandbox launch(SandboxDirectory directory)
      throws IOException, InterruptedException {
    Path pulsarJars = PulsarBroker.jars();
    try (Closeable claim = directory.claim();
        Ports ports = Ports.reserve(directory.brokers())) {
      Supervisor supervisor = Supervisor.of(directory);
      try {
        // Pulsar is the slower one, so it boots while RabbitMQ is found or downloaded.
        PulsarBroker pulsar =
            PulsarBroker.launch(pulsarJars, directory.brokers(), ports, supervisor);
        RabbitBroker rabbit =
            RabbitBroker.launch(
                RabbitInstallation.locate(supervisor), directory.brokers(), ports, supervisor);
        supervisor.await(rabbit.process(), rabbit::isReady);
        supervisor.await(pulsar.process(), pulsar::isReady);
        Endpoints endpoints =
            new Endpoints(
                rabbit.amqp(),
                rabbit.management(),
                pulsar.service(),
                pulsar.admin(),
                rabbit.process().pid(),
                pulsar.process().pid());
        supervisor.announce(endpoints);
        return new Sandbox(supervisor, endpoints);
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
