package dev.hopover.publisher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hopover.BadInputException;
import dev.hopover.Broker;
import dev.hopover.Role;
import dev.hopover.Stage;
import dev.hopover.evidence.MessageEvent.Attempted;
import dev.hopover.evidence.Result;
import dev.hopover.sandbox.Endpoints;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FaultsTest extends OnBrokers {

  @Test
  void amongPipelinedMessagesExactlyTheBadOnesFail() throws Exception {
    brokers.channel.queueDeclare(brokers.queue(Role.LIVE), true, false, false, null);
    List<CompletableFuture<Confirmation>> good = new ArrayList<>();
    List<CompletableFuture<Confirmation>> bad = new ArrayList<>();
    try (DualPublisher publisher =
        brokers.publisher(brokers.standard().declare(false), Stage.RABBITMQ)) {
      for (int i = 0; i < 100; i++) {
        good.add(publisher.publish(brokers.message("good").build()));
        bad.add(publisher.publish(Message.to(brokers.route, "has-no-queue").build()));
        bad.add(publisher.publish(Message.to(brokers.route, "n".repeat(300)).build()));
        bad.add(
            publisher.publish(
                brokers.message("header over a frame").header("big", "x".repeat(140_000)).build()));
      }
    }

    assertThat(good).allMatch(confirmation -> confirmation.join() != null);
    assertThat(bad).noneMatch(confirmation -> failureOf(confirmation).mayBeStored());
    assertThat(failureOf(bad.get(0))).hasMessageContaining("no queue takes the routing key");
    assertThat(brokers.drain(Broker.RABBITMQ, Role.LIVE)).hasSize(100);
  }

  @Test
  void aHeaderThatAmqpCannotCarryIsRefusedAtOnce() {
    assertThatThrownBy(() -> brokers.message("x").header("id", UUID.randomUUID()).build())
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("the header 'id'");
    assertThatThrownBy(() -> brokers.message("x").header("CC", "a@example.com").build())
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("'CC'");
  }

  @Test
  void aNameOfTooManyBytesHoldsUpNobodyElse() {
    try (DualPublisher publisher = brokers.publisher(brokers.standard(), Stage.RABBITMQ)) {
      assertThat(failureOf(publisher.publish(Message.to(brokers.route, "名".repeat(90)).build())))
          .hasMessageContaining("255 bytes");
      assertThat(publisher.publish(brokers.message("x").build()).join().stage())
          .isEqualTo(Stage.RABBITMQ);
    }
  }

  @Test
  void aPayloadTooLargeForPulsarFailsOnlyThere() {
    try (DualPublisher publisher = brokers.publisher(brokers.standard(), Stage.SHADOW)) {
      publisher.publish(brokers.message("x".repeat(6 << 20)).build()).join();
    }

    assertThat(results(Broker.PULSAR)).containsExactly(Result.FAILED);
  }

  @Test
  void withoutItsNamespaceAShadowCopyIsShed() throws Exception {
    brokers.admin.namespaces().deleteNamespace("public/" + brokers.route + "-shadow");
    try (DualPublisher publisher = brokers.publisher(brokers.standard(), Stage.SHADOW)) {
      publisher.publish(brokers.message("x").build()).join();
    }

    assertThat(results(Broker.PULSAR)).containsExactly(Result.SHED);
  }

  @ParameterizedTest
  @EnumSource(names = {"SHADOW", "CUTOVER"})
  void aFrozenShadowBrokerCostsOnlyShadowCopies(Stage stage, Endpoints endpoints) throws Exception {
    brokers.flip(stage);
    DualPublisher publisher =
        DualPublisher.builder(brokers.config(brokers.standard()))
            .shadowBufferBytes(16 << 20)
            .closeTimeout(Duration.ZERO)
            .open();
    publisher.prepare(brokers.message("").build(), stage).join();

    whileFrozen(
        stage.shadow(),
        endpoints,
        () -> {
          try (publisher) {
            for (int i = 0; i < 200; i++) {
              publisher.publish(brokers.message("x".repeat(200_000)).build()).join();
            }
            assertThat(publisher.openCopies()).isBetween(1, (16 << 20) / 200_000);
          }
        });

    assertThat(results(stage.live())).hasSize(200).containsOnly(Result.CONFIRMED);
    assertThat(results(stage.shadow())).hasSize(200).containsOnly(Result.SHED, Result.UNKNOWN);
  }

  @ParameterizedTest
  @EnumSource(names = {"RABBITMQ", "PULSAR"})
  void aFrozenLiveBrokerLeavesTheOutcomeUnknown(Stage stage, Endpoints endpoints) throws Exception {
    brokers.flip(stage);
    try (DualPublisher publisher =
        DualPublisher.builder(brokers.config(brokers.standard()))
            .confirmTimeout(Duration.ofSeconds(2))
            .open()) {
      publisher.prepare(brokers.message("").build(), stage).join();

      whileFrozen(
          stage.live(),
          endpoints,
          () ->
              assertThat(failureOf(publisher.publish(brokers.message("x").build())).mayBeStored())
                  .isTrue());
    }
  }

  private List<Result> results(Broker broker) {
    return brokers.attempts().stream()
        .filter(attempt -> attempt.broker() == broker)
        .map(Attempted::result)
        .toList();
  }

  private static void whileFrozen(Broker broker, Endpoints endpoints, Runnable action)
      throws Exception {
    long pid = broker == Broker.PULSAR ? endpoints.pulsarPid() : endpoints.rabbitmqPid();
    signal("STOP", pid);
    try {
      action.run();
    } finally {
      signal("CONT", pid);
    }
  }

  private static void signal(String signal, long pid) throws Exception {
    assertThat(new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid).start().waitFor())
        .isZero();
  }
}
