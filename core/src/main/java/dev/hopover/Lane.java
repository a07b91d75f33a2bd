package dev.hopover;

/** One subscriber's view of one route's live or shadow copies on one broker. */
public record Lane(String route, String subscriber, Broker broker, Role role) {

  @Override
  public String toString() {
    return "%s/%s (%s on %s)".formatted(route, subscriber, Words.of(role), broker);
  }
}
