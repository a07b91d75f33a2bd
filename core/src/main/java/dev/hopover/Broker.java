package dev.hopover;

/** One of the two brokers. Journals store the ordinal, so the order is fixed. */
public enum Broker {
  RABBITMQ("RabbitMQ"),
  PULSAR("Pulsar");

  private final String title;

  Broker(String title) {
    this.title = title;
  }

  @Override
  public String toString() {
    return title;
  }
}
