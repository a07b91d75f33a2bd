package dev.hopover.publisher;

import dev.hopover.Role;
import dev.hopover.Words;
import dev.hopover.brokers.ConfirmedChannel;
import dev.hopover.brokers.RabbitLine;
import dev.hopover.config.Config;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.Result;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sends on one connection, and ends each copy when its confirm, return or nack arrives. */
final class RabbitSender implements Sender {
  private final Config config;
  private final Role role;
  private final Journal journal;
  private final RabbitLine line;
  private @Nullable Session session;

  RabbitSender(Config config, Role role, Journal journal) {
    this.config = config;
    this.role = role;
    this.journal = journal;
    line = new RabbitLine(config.rabbitmq(), "hopover " + Words.of(role) + " publisher", journal);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The callback ends the copy either way.
  public void send(Copy copy) {
    Session open = session();
    try {
      RabbitRouter.Routed routed = open.router().route(copy, journal.now());
      if (copy.markSent()) {
        open.channel()
            .publish(routed.publish(), copy.envelope.message().payload)
            .whenComplete(
                (answer, cutOff) -> {
                  if (answer == ConfirmedChannel.Answer.STORED) {
                    copy.confirm(copy.envelope.audience().select(routed.target().queues()), null);
                  } else {
                    copy.fail(
                        cutOff == null
                            ? notStored(answer, open, routed)
                            : Fault.of(Result.UNKNOWN, "cut off", cutOff));
                  }
                });
      }
    } catch (IOException e) {
      copy.fail(Fault.of(Result.FAILED, "destination not ready", e));
    } catch (IllegalArgumentException e) {
      copy.fail(Fault.of(Result.FAILED, "name or headers too long", e));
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

  private Fault notStored(ConfirmedChannel.Answer answer, Session on, RabbitRouter.Routed routed) {
    if (answer == ConfirmedChannel.Answer.UNROUTABLE) {
      on.router().foundUnroutable(routed.target());
      return Fault.of(
          Result.FAILED,
          "unroutable",
          "no queue takes the routing key '%s' on the exchange '%s'; create and bind one, or set rabbitmq.declare"
              .formatted(routed.publish().routingKey(), routed.publish().exchange()));
    }
    return role == Role.SHADOW
        ? Fault.of(
            Result.SHED,
            "shadow destination full",
            "the shadow queue is full; run 'hopover shadow'")
        : Fault.of(Result.UNKNOWN, "nacked", "a queue refused it; it may be full or have failed");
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
