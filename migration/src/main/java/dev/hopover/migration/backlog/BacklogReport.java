package dev.hopover.migration.backlog;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of one survey, in the shape of its JSON.
 *
 * @param total of all the subscriptions
 * @param routes empty unless routes were asked for
 * @param notes what could not be done, and why
 */
public record BacklogReport(
    String at,
    Backlog total,
    List<RouteRow> routes,
    List<SubscriptionRow> subscriptions,
    List<String> notes) {

  public record SubscriptionRow(
      String topic, String subscription, @JsonUnwrapped Backlog backlog) {}

  /** One subscriber's live or shadow destinations, on both brokers. */
  public record RouteRow(
      String route,
      String subscriber,
      String role,
      int topics,
      Backlog pulsar,
      RabbitBacklog rabbitmq) {}

  /**
   * What RabbitMQ's statistics say. Null is unknown.
   *
   * @param queued ready and unacked
   * @param waiting in delay queues
   */
  public record RabbitBacklog(@Nullable Long queued, @Nullable Long waiting) {
    static final RabbitBacklog UNKNOWN = new RabbitBacklog(null, null);

    @JsonProperty
    public @Nullable Long messages() {
      return queued == null || waiting == null ? null : queued + waiting;
    }

    /** The statistics are seconds old, and leave out a queue that is newer than they are. */
    @JsonProperty
    public Accuracy accuracy() {
      return Accuracy.ESTIMATE;
    }
  }
}
