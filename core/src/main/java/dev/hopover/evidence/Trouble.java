package dev.hopover.evidence;

/** What can happen to a connection. Journals store the ordinal, so the order is fixed. */
public enum Trouble {
  /** RabbitMQ stopped reading from a publisher, for a memory or disk alarm. */
  BLOCKED,
  /** A consumer lost the broker. */
  DISCONNECTED
}
