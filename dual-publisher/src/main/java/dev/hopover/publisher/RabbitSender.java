package dev.hopover.publisher;

import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.BadInputException;
import dev.hopover.Role;
import dev.hopover.Words;
import dev.hopover.brokers.ConfirmedChannel;
import dev.hopover.brokers.Fault;
import dev.hopover.brokers.RabbitLine;
import dev.hopover.config.Config;
import dev.hopover.config.Guarantee;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.Result;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Sends on one connection, and ends each copy when its confirm, return or nack arrives. */
final class RabbitSender implements Sender {
  /** After one bad message, there may well be another. */
  private static final int STILL_SUSPECT = 100;

  private final Config config;
  private final Role role;
  private final Journal journal;
  private final RabbitLine line;

  /**
   * RabbitMQ refuses a message by closing the channel, without saying which. So this many retries
   * go one at a time, until the bad one is alone.
   */
  private final AtomicInteger suspects = new AtomicInteger();

  private @Nullable Session session;

  RabbitSender(Config config, Role role, Journal journal) {
    this.config = config;
    this.role = role;
    this.journal = journal;
    line = new RabbitLine(config.rabbitmq(), "hopover " + Words.of(role) + " publisher", journal);
  }

  @Override
  public void send(Copy copy) {
    Session open = session();
    try {
      RabbitRouter.Routed routed = open.router().route(copy, journal.now());
      boolean alone = copy.stamp().publishAttempt() > 1 && suspects.get() > 0;
      if (alone) {
        suspects.decrementAndGet();
        open.channel().awaitAnswers();
      }
      if (copy.markSent()) {
        write(copy, open, routed);
      }
      if (alone) {
        open.channel().awaitAnswers();
      }
    } catch (IOException | ShutdownSignalException e) {
      copy.fail(
          Fault.of(Result.FAILED, "destination not ready", e)
              .passingIf(!ConfirmedChannel.isRefusal(e.getCause())));
    } catch (BadInputException e) {
      copy.fail(Fault.of(Result.FAILED, "destination not ready", e));
    } catch (IllegalArgumentException e) {
      copy.fail(Fault.of(Result.FAILED, "name or headers too long", e));
    }
  }

  @Override
  public CompletableFuture<?> ping() {
    try {
      return session().channel().ping();
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public CompletableFuture<?> prepare(Address address) {
    try {
      session().router().prepare(address);
      return CompletableFuture.completedFuture(null);
    } catch (IOException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public void close() {
    line.close();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The callback ends the attempt either way.
  private void write(Copy copy, Session on, RabbitRouter.Routed routed) {
    on.channel()
        .publish(routed.publish(), copy.envelope.message().payload)
        .whenComplete(
            (answer, failure) -> {
              if (answer == ConfirmedChannel.Answer.STORED) {
                copy.confirm(copy.envelope.audience().select(routed.target().queues()), null);
              } else {
                copy.fail(
                    failure == null ? notStored(answer, copy, on, routed) : cutOff(copy, failure));
              }
            });
  }

  private Fault cutOff(Copy copy, Throwable failure) {
    if (failure instanceof BadInputException) {
      suspects.updateAndGet(count -> Math.min(count, STILL_SUSPECT));
      return Fault.of(Result.FAILED, Fault.UNFIT, failure);
    }
    if (ConfirmedChannel.isRefusal(failure)
        && copy.envelope.address().route.guarantee() == Guarantee.AT_LEAST_ONCE) {
      suspects.incrementAndGet();
    }
    return Fault.of(Result.UNKNOWN, "cut off", failure).passingIf(true);
  }

  private Fault notStored(
      ConfirmedChannel.Answer answer, Copy copy, Session on, RabbitRouter.Routed routed) {
    if (answer == ConfirmedChannel.Answer.UNROUTABLE) {
      on.router().foundUnroutable(routed.target());
      return Fault.of(
          Result.FAILED,
          "unroutable",
          "no queue takes the routing key '%s' on the exchange '%s'; create and bind one, or set rabbitmq.declare"
              .formatted(routed.publish().routingKey(), routed.publish().exchange()));
    }
    // Other queues may have taken it, or later messages, and another attempt would not undo that.
    boolean harmless =
        copy.envelope.audience().names().size() == 1 && !copy.envelope.address().route.ordered();
    return role == Role.SHADOW
        ? Fault.of(
            Result.SHED,
            "shadow destination full",
            "the shadow queue is full; run 'hopover shadow'")
        : Fault.of(Result.UNKNOWN, "nacked", "a queue refused it; it may be full or have failed")
            .passingIf(harmless);
  }

  /**
   * A new connection may be to a broker that has lost what was declared, so it gets a new router.
   */
  private Session session() {
    RabbitLine.Link link = line.link();
    if (session == null || !session.channel().equals(link.channel())) {
      session = new Session(link.channel(), new RabbitRouter(config, role, link.declarer()));
    }
    return session;
  }

  private record Session(ConfirmedChannel channel, RabbitRouter router) {}
}
