package dev.hopover.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.hopover.Stage;
import dev.hopover.migration.shadow.Shadowing;
import dev.hopover.publisher.DualPublisher;
import dev.hopover.publisher.Message;
import dev.hopover.reports.Count;
import dev.hopover.reports.Report;
import dev.hopover.reports.Verdict;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A publisher's clock is a minute off, beside real brokers and consumers with the right time. */
class ClocksTest extends OnDeployment {
  @ParameterizedTest
  @ValueSource(ints = {-60, 60})
  void aSkewedClockIsInconclusiveAndNamed(int seconds) throws Exception {
    deploy(Stage.SHADOW, "");
    Clock skewed = Clock.offset(Clock.systemUTC(), Duration.ofSeconds(seconds));
    Message message = Message.to(deployment.route, "acme").build();

    try (DualPublisher publisher = DualPublisher.builder(deployment.config).clock(skewed).open()) {
      publisher.prepare(message, Stage.SHADOW).join();
      try (Shadowing shadowing = Shadowing.start(deployment.config, deployment.pulsar)) {
        IntStream.range(0, 150)
            .mapToObj(i -> publisher.publish(message))
            .toList()
            .forEach(CompletableFuture::join);
        await().until(() -> shadowing.acked() == 150);
      }
    }

    Report report = deployment.report();
    assertThat(report.totals().pulsar().get(Count.DELIVERED)).isEqualTo(150);
    assertThat(report.verdict()).isEqualTo(Verdict.INCONCLUSIVE);
    assertThat(Deployment.row(report, "acme").reasons())
        .anyMatch(reason -> reason.contains("clock skew"));
  }
}
