package dev.hopover.consumer;

/** An application's work on a message. Several threads call it at once. */
@FunctionalInterface
public interface MessageHandler {
  /** Returning acks the message. Throwing has it retried with backoff, and then dead-lettered. */
  void handle(Incoming message) throws Exception;
}
