package dev.hopover.benchmarks;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.MessageProperties;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.pulsar.client.api.Producer;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.SubscriptionType;

/**
 * Publishes, confirms, consumes and acks on both brokers with the two clients alone, and prints its
 * rate. Arguments: AMQP, Pulsar, a name, the count, and whether to batch.
 */
@SuppressWarnings(
    "FutureReturnValueIgnored") // A failure leaves the count short, and the loop never ends.
public final class BareLoop {
  private static final int WINDOW = 1000;

  private BareLoop() {}

  public static void main(String[] arguments) throws Exception {
    String name = arguments[2];
    int messages = Integer.parseInt(arguments[3]);
    CountDownLatch acked = new CountDownLatch(2 * messages);
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri(arguments[0]);
    Channel in = factory.newConnection().createChannel();
    in.queueDeclare(name, true, false, false, null);
    in.basicQos(WINDOW);
    in.basicConsume(
        name,
        false,
        (tag, message) -> {
          long number = message.getEnvelope().getDeliveryTag();
          if (number % 100 == 0 || number == messages) {
            in.basicAck(number, true);
          }
          acked.countDown();
        },
        tag -> {});
    Channel out = factory.newConnection().createChannel();
    out.confirmSelect();
    Semaphore rabbitWindow = new Semaphore(WINDOW);
    AtomicLong confirmed = new AtomicLong();
    out.addConfirmListener(
        (tag, multiple) ->
            rabbitWindow.release(
                (int) Math.max(0, tag - confirmed.getAndAccumulate(tag, Math::max))),
        (tag, multiple) -> {});

    PulsarClient client = PulsarClient.builder().serviceUrl(arguments[1]).build();
    client
        .newConsumer()
        .topic(name)
        .subscriptionName("s")
        .subscriptionType(SubscriptionType.Shared)
        .messageListener(
            (consumer, message) -> {
              consumer.acknowledgeAsync(message);
              acked.countDown();
            })
        .subscribe();
    Producer<byte[]> producer =
        client
            .newProducer()
            .topic(name)
            .enableBatching(Boolean.parseBoolean(arguments[4]))
            .batchingMaxPublishDelay(5, TimeUnit.MILLISECONDS)
            .create();
    Semaphore pulsarWindow = new Semaphore(WINDOW);

    byte[] payload = new byte[256];
    long start = System.nanoTime();
    for (int i = 0; i < messages; i++) {
      rabbitWindow.acquire();
      out.basicPublish("", name, true, MessageProperties.MINIMAL_PERSISTENT_BASIC, payload);
      pulsarWindow.acquire();
      producer.sendAsync(payload).thenRun(pulsarWindow::release);
    }
    acked.await();
    System.out.println(messages * 1e9 / (System.nanoTime() - start));
    System.exit(0);
  }
}
