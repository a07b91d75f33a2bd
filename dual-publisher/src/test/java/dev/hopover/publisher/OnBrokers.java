package dev.hopover.publisher;

import static java.util.Objects.requireNonNull;

import dev.hopover.sandbox.Endpoints;
import dev.hopover.sandbox.junit.SharedSandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a route of its own on the shared sandbox. */
@ExtendWith(SharedSandbox.class)
@Timeout(120)
abstract class OnBrokers {
  Brokers brokers;

  @BeforeEach
  void connect(Endpoints endpoints, @TempDir Path directory) throws Exception {
    brokers = new Brokers(endpoints, directory);
  }

  @AfterEach
  void disconnect() throws IOException {
    brokers.close();
  }

  static PublishException failureOf(CompletableFuture<Confirmation> confirmation) {
    return (PublishException)
        confirmation
            .handle((confirmed, failure) -> requireNonNull(failure, "it was confirmed"))
            .join();
  }
}
