package dev.hopover.consumer;

import java.util.function.Consumer;

/** Feeds one lane from one broker, at most its prefetch ahead of the workers. It reconnects. */
interface Source {

  /** Returns once the lane's present destinations are subscribed to. */
  void start(Consumer<Delivery> sink);

  /** Sends the acks that are still held back. The broker keeps whatever was not settled. */
  void close();
}
