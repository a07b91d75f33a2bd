package dev.hopover.publisher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.GetResponse;
import dev.hopover.BadInputException;
import dev.hopover.Stage;
import dev.hopover.config.ExchangeType;
import dev.hopover.config.RouteBuilder;
import dev.hopover.config.Subscriber;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BindingsTest extends OnBrokers {
  @Test
  void topicBindingsMatchAsRabbitMqsDo() throws Exception {
    Random random = new Random(3);
    List<String> bindings =
        Stream.generate(() -> key(random, "a", "b", "", "*", "#")).distinct().limit(40).toList();
    List<String> keys =
        Stream.generate(() -> key(random, "a", "b", "", "*")).distinct().limit(60).toList();
    Channel channel = brokers.channel;
    channel.exchangeDeclare(brokers.route, "topic");
    Map<String, String> queues = new HashMap<>();
    for (String binding : bindings) {
      queues.put(binding, channel.queueDeclare().getQueue());
      channel.queueBind(queues.get(binding), brokers.route, binding);
    }
    channel.confirmSelect();
    for (String key : keys) {
      channel.basicPublish(brokers.route, key, null, new byte[0]);
    }
    channel.waitForConfirmsOrDie();

    for (String binding : bindings) {
      List<String> routed = new ArrayList<>();
      for (GetResponse next; (next = channel.basicGet(queues.get(binding), true)) != null; ) {
        routed.add(next.getEnvelope().getRoutingKey());
      }
      assertThat(keys.stream().filter(key -> ExchangeType.TOPIC.matches(binding, key)))
          .as(binding)
          .containsExactlyElementsOf(routed);
    }
  }

  @ParameterizedTest
  @EnumSource(Stage.class)
  void aMessageThatNoSubscriberWantsIsRefusedAtEveryStage(Stage stage) throws Exception {
    RouteBuilder route =
        brokers
            .withTopic()
            .exchange(brokers.route)
            .maxDelay(Duration.ofHours(1))
            .subscriber(Subscriber.named("billing").binding("order"));
    try (DualPublisher publisher = brokers.publisher(route, stage)) {
      assertThatThrownBy(
              () ->
                  publisher.publish(
                      brokers.message("m").routingKey("user").delay(Duration.ofMinutes(1)).build()))
          .isInstanceOf(BadInputException.class)
          .hasMessageContaining("bound to the routing key 'user'");
    }
  }

  private static String key(Random random, String... words) {
    return random
        .ints(random.nextInt(5), 0, words.length)
        .mapToObj(index -> words[index])
        .collect(Collectors.joining("."));
  }
}
