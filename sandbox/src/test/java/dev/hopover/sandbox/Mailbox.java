package dev.hopover.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.MessageProperties;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.Consumer;
import org.apache.pulsar.client.api.PulsarClient;
import org.apache.pulsar.client.api.Schema;
import org.apache.pulsar.client.api.SubscriptionInitialPosition;

/** One durable queue and one topic. */
record Mailbox(Endpoints endpoints) {
  private static final String NAME = "mailbox";

  void send(String text) throws Exception {
    try (Connection rabbit = rabbit();
        PulsarClient pulsar = pulsar()) {
      Channel channel = rabbit.createChannel();
      channel.queueDeclare(NAME, true, false, false, null);
      channel.confirmSelect();
      channel.basicPublish("", NAME, MessageProperties.PERSISTENT_BASIC, text.getBytes(UTF_8));
      channel.waitForConfirmsOrDie();
      subscribe(pulsar).close();
      pulsar.newProducer(Schema.STRING).topic(NAME).create().send(text);
    }
  }

  /** The first message on each broker. */
  List<String> receive() throws Exception {
    try (Connection rabbit = rabbit();
        PulsarClient pulsar = pulsar()) {
      return List.of(
          new String(rabbit.createChannel().basicGet(NAME, true).getBody(), UTF_8),
          subscribe(pulsar).receive(30, TimeUnit.SECONDS).getValue());
    }
  }

  private Connection rabbit() throws Exception {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setUri(endpoints.amqp());
    return factory.newConnection();
  }

  private PulsarClient pulsar() throws Exception {
    return PulsarClient.builder().serviceUrl(endpoints.pulsar()).build();
  }

  private static Consumer<String> subscribe(PulsarClient pulsar) throws Exception {
    return pulsar
        .newConsumer(Schema.STRING)
        .topic(NAME)
        .subscriptionName(NAME)
        .subscriptionInitialPosition(SubscriptionInitialPosition.Earliest)
        .subscribe();
  }
}
