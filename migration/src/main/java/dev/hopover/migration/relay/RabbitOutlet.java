package dev.hopover.migration.relay;

import com.rabbitmq.client.ShutdownSignalException;
import dev.hopover.BadInputException;
import dev.hopover.HopoverException;
import dev.hopover.Role;
import dev.hopover.Stamp;
import dev.hopover.Words;
import dev.hopover.brokers.ConfirmedChannel;
import dev.hopover.brokers.Contents;
import dev.hopover.brokers.Declarer;
import dev.hopover.brokers.Fault;
import dev.hopover.brokers.OwnQueues;
import dev.hopover.brokers.RabbitLine;
import dev.hopover.brokers.RabbitTarget;
import dev.hopover.config.Config;
import dev.hopover.config.Route;
import dev.hopover.evidence.ConsumerName;
import dev.hopover.evidence.Journal;
import dev.hopover.evidence.Result;
import dev.hopover.names.Template;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Sends to one subscriber's live queue by its name, so that no other gets the message. One thread
 * uses it.
 */
public final class RabbitOutlet implements AutoCloseable {
  private static final int CONFIRM_SECONDS = 60;

  private final OwnQueues own;
  private final RabbitLine line;
  private final Set<String> found = new HashSet<>();

  public RabbitOutlet(Config config, Journal journal) {
    own = new OwnQueues(config);
    line = new RabbitLine(config.rabbitmq(), ConsumerName.of(journal.id()) + " relay", journal);
  }

  /**
   * The result never fails.
   *
   * @throws BadInputException if there is no such queue
   */
  public CompletableFuture<Sent> send(
      Route route,
      String subscriber,
      Map<String, String> values,
      Stamp stamp,
      Contents contents,
      byte[] payload,
      long delayMillis) {
    Template template = route.subscriber(subscriber).queue();
    if (template == null) {
      throw new BadInputException("the route does not name the queue of '%s'; set it", subscriber);
    }
    String queue = template.render(values);
    RabbitLine.Link link = line.link();
    try {
      if (!found.contains(queue)) {
        find(queue, route, values, link.declarer());
      }
      Map<String, Object> headers = contents.headersForQueue(stamp);
      String exchange =
          delayMillis <= 0
              ? ""
              : link.declarer().delay(own.retryLadder(route, Role.LIVE), delayMillis, headers);
      return link.channel()
          .publish(
              new ConfirmedChannel.Publish(
                  exchange, queue, true, contents.propertiesForQueue(headers)),
              payload)
          .orTimeout(CONFIRM_SECONDS, TimeUnit.SECONDS)
          .handle((answer, failure) -> new Sent(queue, null, fault(answer, failure)));
    } catch (IllegalArgumentException e) {
      throw new BadInputException(
          "AMQP cannot carry their headers (%s)", HopoverException.reason(e));
    } catch (IOException | ShutdownSignalException e) {
      return CompletableFuture.completedFuture(
          new Sent(
              queue, null, Fault.of(Result.FAILED, "destination not ready", e).passingIf(true)));
    }
  }

  @Override
  public void close() {
    line.close();
  }

  /**
   * A delayed message is confirmed by the queue that it waits in, and vanishes if its own is
   * missing.
   */
  private void find(String queue, Route route, Map<String, String> values, Declarer declarer)
      throws IOException {
    if (!declarer.hasQueue(queue)) {
      if (!route.rabbitmq().declare()) {
        throw new BadInputException(
            "there is no queue '%s'; create it, or set rabbitmq.declare", queue);
      }
      RabbitTarget.live(route, values).declareMissing(route, declarer, own);
    }
    found.add(queue);
  }

  private static @Nullable Fault fault(
      ConfirmedChannel.Answer answer, @Nullable Throwable failure) {
    if (failure != null) {
      return Fault.of(Result.UNKNOWN, "cut off", failure).passingIf(true);
    }
    return answer == ConfirmedChannel.Answer.STORED
        ? null
        : Fault.of(Result.FAILED, Words.of(answer), "the queue is full, has failed or is gone")
            .passingIf(true);
  }
}
