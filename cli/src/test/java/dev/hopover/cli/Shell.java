package dev.hopover.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.rabbitmq.perf.PerfTest;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Runs hopover as a user would: a process of its own, in a folder. */
record Shell(Path directory) {

  Running start(String... arguments) throws IOException {
    return start(Hopover.class, arguments);
  }

  Running start(Class<?> main, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + System.getProperty("hopover.jvm.options"),
                "-XX:TieredStopAtLevel=1",
                "-Dhopover.sandbox.pulsar=" + System.getProperty("hopover.sandbox.pulsar"),
                "-cp",
                (main == PerfTest.class
                        ? System.getProperty("perftest.logger") + File.pathSeparator
                        : "")
                    + System.getProperty("java.class.path"),
                main.getName()));
    command.addAll(List.of(arguments));
    Path out = Files.createTempFile(directory, "stdout", ".txt");
    Path err = Files.createTempFile(directory, "stderr", ".txt");
    return new Running(
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start(),
        out,
        err);
  }

  static int closedPort() throws IOException {
    try (ServerSocket closed = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return closed.getLocalPort();
    }
  }

  Ran run(String... arguments) throws IOException, InterruptedException {
    return start(arguments).finish();
  }

  record Running(Process process, Path out, Path err) {
    Ran finish() throws IOException, InterruptedException {
      try {
        return new Ran(process.waitFor(), Files.readString(out), Files.readString(err));
      } finally {
        process.destroy();
      }
    }

    void awaitProgress(String text) {
      await().atMost(Duration.ofSeconds(90)).until(() -> Files.readString(err).contains(text));
    }
  }

  record Ran(int code, String out, String err) {
    Ran exits(int expected) {
      assertThat(code).as("%s%s", out, err).isEqualTo(expected);
      return this;
    }

    JsonNode json() throws IOException {
      return new ObjectMapper().readTree(out);
    }
  }
}
