package dev.hopover.migration.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EndpointTest {
  @ParameterizedTest
  @CsvSource({
    "localhost:1, 200",
    "127.0.0.1, 200",
    "[::1]:7480, 200",
    "rebound.example, 403",
    "127.0.0.1.rebound.example, 403"
  })
  void withoutATokenOnlyLoopbacksOwnNamesAreAnswered(String host, String status)
      throws IOException {
    try (Endpoint endpoint =
            new Endpoint(
                Listen.parse("0", null), Map.of("/", Endpoint.Resource.metrics(() -> "figures")));
        Socket socket =
            new Socket(
                URI.create(endpoint.url()).getHost(), URI.create(endpoint.url()).getPort())) {
      socket
          .getOutputStream()
          .write(
              ("GET / HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n")
                  .getBytes(UTF_8));

      assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
          .startsWith("HTTP/1.1 " + status);
    }
  }
}
