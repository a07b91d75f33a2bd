package dev.hopover.publisher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.AMQP;
import dev.hopover.BadInputException;
import dev.hopover.Broker;
import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.config.RouteBuilder;
import dev.hopover.config.Subscriber;
import dev.hopover.publisher.Brokers.Arrival;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StagesTest extends OnBrokers {

  @ParameterizedTest
  @CsvSource({
    "RABBITMQ, 1, 0, 0, 0",
    "SHADOW, 1, 0, 0, 1",
    "CUTOVER, 0, 1, 1, 0",
    "PULSAR, 0, 0, 1, 0"
  })
  void eachStageSendsItsCopies(
      Stage stage, int rabbitLive, int rabbitShadow, int pulsarLive, int pulsarShadow)
      throws Exception {
    try (DualPublisher publisher = brokers.publisher(brokers.standard(), stage)) {
      assertThat(publisher.publish(brokers.message("hello").build()).join().stage())
          .isEqualTo(stage);
    }

    assertThat(brokers.drain(Broker.RABBITMQ, Role.LIVE))
        .hasSize(rabbitLive)
        .allMatch(copy -> copy.stamp().role() == Role.LIVE);
    assertThat(brokers.drain(Broker.RABBITMQ, Role.SHADOW))
        .hasSize(rabbitShadow)
        .allMatch(copy -> copy.stamp().role() == Role.SHADOW);
    assertThat(brokers.drain(Broker.PULSAR, Role.LIVE))
        .hasSize(pulsarLive)
        .allMatch(copy -> copy.stamp().role() == Role.LIVE);
    assertThat(brokers.drain(Broker.PULSAR, Role.SHADOW))
        .hasSize(pulsarShadow)
        .allMatch(copy -> copy.stamp().role() == Role.SHADOW);
  }

  @Test
  void everyMessageHasOneLiveCopyAcrossFlipsInBothDirectionsUnderLoad() throws Exception {
    Map<String, Stage> confirmed = new ConcurrentHashMap<>();
    Map<Stage, AtomicInteger> sinceFlip = new ConcurrentHashMap<>();
    AtomicBoolean flipping = new AtomicBoolean(true);
    AtomicInteger numbers = new AtomicInteger();
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try (DualPublisher publisher = brokers.publisher(brokers.standard(), Stage.RABBITMQ)) {
      Runnable load =
          () -> {
            while (flipping.get()) {
              // Ten in flight from each thread, so that every flip meets unconfirmed messages.
              Stream.generate(() -> "m" + numbers.getAndIncrement())
                  .limit(10)
                  .map(
                      payload ->
                          publisher
                              .publish(brokers.message(payload).build())
                              .thenAccept(
                                  confirmation -> {
                                    confirmed.put(payload, confirmation.stage());
                                    sinceFlip
                                        .computeIfAbsent(
                                            confirmation.stage(), stage -> new AtomicInteger())
                                        .incrementAndGet();
                                  }))
                  .toList()
                  .forEach(CompletableFuture::join);
            }
          };
      List<CompletableFuture<Void>> running =
          Stream.generate(() -> CompletableFuture.runAsync(load, threads)).limit(4).toList();
      for (Stage stage :
          List.of(
              Stage.SHADOW,
              Stage.CUTOVER,
              Stage.PULSAR,
              Stage.CUTOVER,
              Stage.SHADOW,
              Stage.RABBITMQ,
              Stage.PULSAR,
              Stage.RABBITMQ)) {
        sinceFlip.clear();
        brokers.flip(stage);
        await()
            .atMost(Duration.ofSeconds(30))
            .until(() -> sinceFlip.getOrDefault(stage, new AtomicInteger()).get() > 200);
      }
      flipping.set(false);
      running.forEach(CompletableFuture::join);
    } finally {
      threads.shutdown();
    }

    assertThat(confirmed).hasSize(numbers.get());
    for (Broker broker : Broker.values()) {
      for (Role role : Role.values()) {
        List<Arrival> arrivals = brokers.drain(broker, role);
        assertThat(arrivals.stream().map(Arrival::payload).sorted().toList())
            .isEqualTo(
                confirmed.keySet().stream()
                    .filter(payload -> confirmed.get(payload).roleOn(broker) == role)
                    .sorted()
                    .toList());
        assertThat(arrivals.stream().map(arrival -> arrival.stamp().sequence()).toList())
            .isSorted();
      }
    }
  }

  @Test
  void bothCopiesCarryTheSamePropertiesAndPayload() throws Exception {
    byte[] buffer = "hello".getBytes(UTF_8);
    try (DualPublisher publisher = brokers.publisher(brokers.standard(), Stage.SHADOW)) {
      Message message =
          brokers
              .message("")
              .payload(buffer)
              .header("count", 3L)
              .header("tenant", "名前")
              .properties(
                  new AMQP.BasicProperties.Builder()
                      .messageId("order-1")
                      .contentType("text/plain")
                      .deliveryMode(1)
                      .build())
              .build();
      Arrays.fill(buffer, (byte) 0);
      publisher.publish(message).join();
    }

    for (Arrival copy :
        List.of(
            brokers.drain(Broker.RABBITMQ, Role.LIVE).get(0),
            brokers.drain(Broker.PULSAR, Role.SHADOW).get(0))) {
      assertThat(copy.payload()).isEqualTo("hello");
      assertThat(copy.properties().getMessageId()).isEqualTo("order-1");
      assertThat(copy.properties().getDeliveryMode()).isEqualTo(2);
      assertThat(copy.properties().getHeaders()).containsEntry("count", 3L);
      assertThat(copy.properties().getHeaders().get("tenant")).hasToString("名前");
    }
  }

  @Test
  void anyCustomerGetsATopicOfItsOwn() throws Exception {
    List<String> customers =
        List.of(
            "a/b",
            "a=2Fb",
            "A/B",
            "x-partition-1",
            "x",
            "..",
            "__change_events",
            "名前",
            "a b+c%",
            "x-DLQ",
            "y".repeat(999),
            "y".repeat(1000));
    try (DualPublisher publisher = brokers.publisher(brokers.standard(), Stage.PULSAR)) {
      customers.forEach(
          customer ->
              publisher
                  .publish(
                      Message.to(brokers.route, customer).payload(customer.getBytes(UTF_8)).build())
                  .join());
    }

    for (String customer : customers) {
      assertThat(brokers.drainTopic(brokers.topic(Role.LIVE, customer), Brokers.SUBSCRIPTION))
          .extracting(Arrival::payload)
          .containsExactly(customer);
    }
  }

  @Test
  void everySubscriberGetsTheFirstMessageOfANewCampaign() throws Exception {
    String name = brokers.route;
    RouteBuilder route =
        brokers
            .withTopic()
            .topic("public/" + name + "/{customer}.{campaign}")
            .exchange(name)
            .routingKey("{customer}.{campaign}")
            .declare(true)
            .subscriber(Subscriber.named("mail").queue(name + ".mail.{campaign}"))
            .subscriber(Subscriber.named("audit").queue(name + ".audit"));
    try (DualPublisher publisher = brokers.publisher(route, Stage.SHADOW)) {
      publisher.publish(brokers.message("first").variable("campaign", "spring").build()).join();
      assertThatThrownBy(() -> publisher.publish(brokers.message("no campaign").build()))
          .isInstanceOf(BadInputException.class)
          .hasMessageContaining("campaign");
    }

    String topic = "persistent://public/" + name + "-shadow/acme.spring";
    assertThat(
            List.of(
                brokers.drainQueue(name + ".mail.spring"),
                brokers.drainQueue(name + ".audit"),
                brokers.drainTopic(topic, "mail"),
                brokers.drainTopic(topic, "audit")))
        .allSatisfy(
            arrivals -> assertThat(arrivals).extracting(Arrival::payload).containsExactly("first"));
  }
}
