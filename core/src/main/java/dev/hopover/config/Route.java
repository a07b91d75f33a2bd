package dev.hopover.config;

import dev.hopover.BadInputException;
import dev.hopover.Broker;
import dev.hopover.Lane;
import dev.hopover.Role;
import dev.hopover.config.RabbitRoute.Delays;
import dev.hopover.names.Template;
import dev.hopover.names.TopicTemplate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One kind of traffic. Every subscriber gets every message.
 *
 * @param ordered whether messages with one ordering key must be handled in order
 * @param maxDelay the longest delay that a message may have; zero allows none
 */
public record Route(
    String name,
    RabbitRoute rabbitmq,
    TopicTemplate topic,
    List<Subscriber> subscribers,
    Guarantee guarantee,
    boolean batching,
    boolean ordered,
    Duration maxDelay,
    Simulation shadow,
    Gates gates) {

  /** How long a shadow copy is kept after the latest time at which it can be due. */
  public static final Duration SHADOW_AGE = Duration.ofDays(1);

  private static final Duration LONGEST_DELAY = Duration.ofDays(365);
  private static final Duration LONGEST_HEADER_DELAY = Duration.ofMillis(0xFFFFFFFFL);

  public Route {
    subscribers = List.copyOf(subscribers);
    checkName(name);
    require(!subscribers.isEmpty(), "the route needs pulsar.subscription, or subscribers");
    require(
        subscribers.stream().map(Subscriber::subscription).distinct().count() == subscribers.size()
            && subscribers.stream().map(Subscriber::name).distinct().count() == subscribers.size(),
        "each subscriber needs a name and a subscription of its own");
    Template exchange = rabbitmq.exchange();
    if (exchange == null) {
      require(subscribers.size() == 1, "several subscribers need a rabbitmq.exchange");
      require(
          subscribers.get(0).queue() != null,
          "the route needs rabbitmq.queue or rabbitmq.exchange");
      require(rabbitmq.routingKey() == null, "rabbitmq.routing-key needs a rabbitmq.exchange");
    }
    require(
        !maxDelay.isNegative() && maxDelay.compareTo(LONGEST_DELAY) <= 0,
        "max-delay is at most 365 days");
    if (rabbitmq.delays() instanceof Delays.Header) {
      require(exchange != null, "x-delay needs a rabbitmq.exchange of the delayed-message plugin");
      require(
          maxDelay.compareTo(LONGEST_HEADER_DELAY) <= 0,
          "x-delay allows a max-delay of at most 49 days");
    }
    if (rabbitmq.delays() instanceof Delays.Ladder && !maxDelay.isZero()) {
      require(
          exchange == null || exchange.variables().isEmpty(),
          "delays to an exchange with variables need rabbitmq.delay-queue or delay: x-delay");
    }
  }

  public static Builder builder(String name) {
    return new Builder(name);
  }

  public static String checkName(String name) {
    require(
        name.matches("[A-Za-z0-9][\\w-]{0,63}"),
        "a route's name is up to 64 letters, digits, _ and -");
    return name;
  }

  /** Shadow copies always take Hopover's own ladder, which cannot lead to a live queue. */
  public Delays delays(Role role) {
    return role == Role.LIVE ? rabbitmq.delays() : new Delays.Ladder();
  }

  public List<Lane> lanes(Broker broker, Collection<Role> roles) {
    return roles.stream()
        .flatMap(
            role ->
                subscribers.stream()
                    .map(subscriber -> new Lane(name, subscriber.name(), broker, role)))
        .toList();
  }

  public Subscriber subscriber(String subscriberName) {
    return subscribers.stream()
        .filter(subscriber -> subscriber.name().equals(subscriberName))
        .findFirst()
        .orElseThrow();
  }

  /** Pulsar's TTL runs from publishing and ignores the delay, so it has to cover both. */
  public Duration shadowTopicTtl() {
    return maxDelay.plus(SHADOW_AGE);
  }

  private static void require(boolean condition, String rule) {
    if (!condition) {
      throw new BadInputException("%s", rule);
    }
  }

  /** Has a method for each key of a route in hopover.yaml, and the same defaults. */
  public static final class Builder {
    private final String name;
    private final List<Subscriber> subscribers = new ArrayList<>();
    private @Nullable Template queue;
    private @Nullable Template exchange;
    private @Nullable Template routingKey;
    private @Nullable TopicTemplate topic;
    private @Nullable String subscription;
    private @Nullable Gates gates;
    private Delays delays = new Delays.Ladder();
    private Guarantee guarantee = Guarantee.AT_LEAST_ONCE;
    private Duration maxDelay = Duration.ZERO;
    private Simulation shadow = Simulation.DEFAULT;
    private boolean declare;
    private boolean batching;
    private boolean ordered;

    private Builder(String name) {
      this.name = name;
    }

    public Builder queue(String template) {
      queue = Template.parse(template);
      return this;
    }

    public Builder exchange(String template) {
      exchange = template.isEmpty() ? null : Template.parse(template);
      return this;
    }

    public Builder routingKey(String template) {
      routingKey = Template.parse(template);
      return this;
    }

    public Builder delays(Delays delays) {
      this.delays = delays;
      return this;
    }

    public Builder declare(boolean declare) {
      this.declare = declare;
      return this;
    }

    public Builder topic(String template) {
      topic = TopicTemplate.parse(template);
      return this;
    }

    public Builder subscription(String subscription) {
      this.subscription = subscription;
      return this;
    }

    /** Adds one of several subscribers, in place of {@link #queue} and {@link #subscription}. */
    public Builder subscriber(String name, @Nullable String queue, String subscription) {
      subscribers.add(
          new Subscriber(name, queue == null ? null : Template.parse(queue), subscription));
      return this;
    }

    public Builder guarantee(Guarantee guarantee) {
      this.guarantee = guarantee;
      return this;
    }

    public Builder batching(boolean batching) {
      this.batching = batching;
      return this;
    }

    public Builder ordered(boolean ordered) {
      this.ordered = ordered;
      return this;
    }

    public Builder maxDelay(Duration maxDelay) {
      this.maxDelay = maxDelay;
      return this;
    }

    public Builder shadow(Simulation shadow) {
      this.shadow = shadow;
      return this;
    }

    public Builder gates(Gates gates) {
      this.gates = gates;
      return this;
    }

    public Route build() {
      if (topic == null) {
        throw new BadInputException("the route needs pulsar.topic");
      }
      require(
          subscribers.isEmpty() || (queue == null && subscription == null),
          "with subscribers, name the queue and the subscription under each of them");
      return new Route(
          name,
          new RabbitRoute(exchange, routingKey, delays, declare),
          topic,
          subscription == null
              ? subscribers
              : List.of(new Subscriber(subscription, queue, subscription)),
          guarantee,
          batching,
          ordered,
          maxDelay,
          shadow,
          gates == null ? Gates.defaults(guarantee) : gates);
    }
  }
}
