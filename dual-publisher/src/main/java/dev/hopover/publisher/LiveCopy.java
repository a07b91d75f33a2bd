package dev.hopover.publisher;

import dev.hopover.Broker;
import dev.hopover.Stage;
import dev.hopover.brokers.Fault;
import dev.hopover.evidence.Result;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A message's way to its live broker. In cutover, if no attempt can have reached Pulsar, it goes on
 * to RabbitMQ, so that the work is still done on one broker only.
 */
final class LiveCopy {
  final CompletableFuture<Confirmation> confirmation = new CompletableFuture<>();

  private final Envelope envelope;
  private final PublishStream stream;
  private final Stage stage;
  private final Executor callbacks;
  private final Outbox first;
  private final @Nullable Outbox fallback;
  private final Outbox.Admission admission;
  private final Outbox.@Nullable Admission fallbackAdmission;

  /** Waits for room, if need be. */
  LiveCopy(
      Envelope envelope,
      PublishStream stream,
      Stage stage,
      Outbox first,
      Outbox rabbitmq,
      Executor callbacks) {
    this.callbacks = callbacks;
    this.envelope = envelope;
    this.stream = stream;
    this.stage = stage;
    this.first = first;
    fallback = stage == Stage.CUTOVER && !stream.route.ordered() ? rabbitmq : null;
    boolean diverted = fallback != null && first.isCircuitOpen();
    admission =
        diverted ? Outbox.Admission.CIRCUIT_OPEN : first.admit(envelope, stream.flow(first));
    fallbackAdmission =
        fallback != null && admission != Outbox.Admission.ADMITTED
            ? rabbitmq.admit(envelope, stream.flow(rabbitmq))
            : null;
  }

  void send(long sequence) {
    first.accept(
        envelope,
        stream,
        sequence,
        fallback == null ? Copy.Purpose.USUAL : Copy.Purpose.HAS_FALLBACK,
        admission,
        fault -> {
          if (fallback != null && fault != null && fault.result() == Result.FAILED) {
            fallBack(fallback, sequence);
          } else {
            end(first.broker, sequence, fault);
          }
        });
  }

  private void fallBack(Outbox to, long sequence) {
    to.accept(
        envelope,
        stream,
        sequence,
        Copy.Purpose.IS_FALLBACK,
        fallbackAdmission != null ? fallbackAdmission : to.admitAtOnce(envelope, stream.flow(to)),
        fault -> end(to.broker, sequence, fault));
  }

  private void end(Broker broker, long sequence, @Nullable Fault fault) {
    String messageId = stream.id.messageId(sequence);
    // Not this object, which would keep the payload while a slow callback holds up the others.
    CompletableFuture<Confirmation> future = confirmation;
    if (fault == null) {
      Confirmation confirmed = new Confirmation(messageId, stage, broker);
      callbacks.execute(() -> future.complete(confirmed));
    } else {
      callbacks.execute(
          () -> future.completeExceptionally(new PublishException(broker, messageId, fault)));
    }
  }
}
