package dev.hopover.publisher;

import dev.hopover.Broker;
import dev.hopover.HopoverException;
import dev.hopover.brokers.Fault;
import dev.hopover.evidence.Result;

/** The live broker did not confirm a message. */
public final class PublishException extends HopoverException {
  private static final long serialVersionUID = 1L;

  private final boolean mayBeStored;

  PublishException(Broker broker, String messageId, Fault fault) {
    super(
        fault.exception(),
        "%s %s message %s: %s",
        broker,
        fault.result() == Result.UNKNOWN ? "may or may not have stored" : "did not store",
        messageId,
        fault.explanation());
    mayBeStored = fault.result() == Result.UNKNOWN;
  }

  /** If so, publishing the message again can make a duplicate. If not, it is safe to. */
  public boolean mayBeStored() {
    return mayBeStored;
  }
}
