package dev.hopover.publisher;

import com.rabbitmq.client.Connection;
import dev.hopover.HopoverException;
import dev.hopover.Role;
import dev.hopover.Threads;
import dev.hopover.UnreachableException;
import dev.hopover.Words;
import dev.hopover.brokers.Connections;
import dev.hopover.config.Config;
import dev.hopover.evidence.Result;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Sends on one connection, which is replaced when it or its channel closes. */
final class RabbitSender implements Sender {
  private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int CLOSE_MILLIS = 2000;

  private final Config config;
  private final Role role;
  private final LongSupplier now;
  private volatile @Nullable Link link;
  private volatile @Nullable Socket socket;
  private volatile boolean closed;
  private @Nullable UnreachableException lastFailure;
  private long failedNanos;

  RabbitSender(Config config, Role role, LongSupplier now) {
    this.config = config;
    this.role = role;
    this.now = now;
  }

  @Override
  public void send(Copy copy) {
    Link open = link();
    try {
      open.channel().publish(copy, open.router().route(copy, now.getAsLong()));
    } catch (IOException e) {
      copy.fail(Fault.of(Result.FAILED, "destination not ready", e));
    }
  }

  @Override
  public CompletableFuture<?> prepare(Address address) {
    try {
      link().router().prepare(address);
      return CompletableFuture.completedFuture(null);
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
  }

  private Link link() {
    Link open = link;
    if (open != null && open.channel().isOpen()) {
      return open;
    }
    // Without a pause, every waiting copy would sit through a connection timeout of its own.
    if (lastFailure != null && System.nanoTime() - failedNanos < RETRY_NANOS) {
      throw lastFailure;
    }
    disconnect();
    try {
      open = connect();
    } catch (UnreachableException e) {
      lastFailure = e;
      failedNanos = System.nanoTime();
      throw e;
    }
    link = open;
    if (closed) {
      disconnect();
    }
    return open;
  }

  private Link connect() {
    Connection connection =
        Connections.rabbitmq(
            config.rabbitmq(),
            "hopover " + Words.of(role) + " publisher",
            opened -> socket = opened);
    try {
      RabbitTopology topology = new RabbitTopology(connection, config, role);
      return new Link(
          connection,
          new ConfirmedChannel(connection.createChannel(), topology::forget),
          new RabbitRouter(config, role, topology));
    } catch (IOException e) {
      throw new UnreachableException(
          e,
          "RabbitMQ at %s opened no channel (%s)",
          config.rabbitmq(),
          HopoverException.reason(e));
    }
  }

  /** A polite close needs the lock that a blocked write holds, so it gets a thread and a limit. */
  private void disconnect() {
    Link open = link;
    Socket last = socket;
    link = null;
    if (open != null) {
      Threads.join(
          Threads.start("disconnect", () -> open.connection().abort(CLOSE_MILLIS)),
          Duration.ofMillis(CLOSE_MILLIS));
    }
    if (last != null) {
      try {
        last.close();
      } catch (IOException e) {
        LoggerFactory.getLogger(DualPublisher.class).debug("The socket did not close", e);
      }
    }
  }

  private record Link(Connection connection, ConfirmedChannel channel, RabbitRouter router) {}
}
