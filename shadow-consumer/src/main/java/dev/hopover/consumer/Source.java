package dev.hopover.consumer;

/** Feeds one lane from one broker, at most its prefetch ahead of the workers. It reconnects. */
interface Source {
  /** Returns once the lane's present destinations are subscribed to. */
  void start(Sink sink);

  /** Sends the acks that are still held back. The broker keeps whatever was not settled. */
  void close();

  /** Takes deliveries from any thread, without blocking. */
  interface Sink {
    void accept(Delivery delivery);
  }
}
