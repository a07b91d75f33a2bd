package dev.hopover.cli;

import dev.hopover.config.Addresses;
import dev.hopover.config.Config;
import dev.hopover.flags.FlagStore;
import dev.hopover.migration.admin.Namespaces;
import dev.hopover.migration.admin.PulsarAdministration;
import dev.hopover.sandbox.Endpoints;
import dev.hopover.sandbox.Sandbox;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "sandbox",
    description = "Start or stop real brokers on this machine.",
    footer = "%nExample: hopover sandbox start --dir play",
    subcommands = {SandboxCommand.Start.class, SandboxCommand.Stop.class})
final class SandboxCommand {

  @Command(
      name = "start",
      description = "Start RabbitMQ and Pulsar in the background, and write DIR/hopover.yaml.",
      footer = "%nExample: hopover sandbox start --dir sandbox-1")
  static final class Start extends Subcommand {
    @Option(
        names = "--dir",
        required = true,
        paramLabel = "DIR",
        description = "Gets the brokers' data and logs.")
    Path directory = Path.of("");

    @Override
    public Integer call() throws InterruptedException {
      Path file = directory.resolve("hopover.yaml").toAbsolutePath().normalize();
      String settings = SandboxConfig.settingsToKeep(file);
      progress("Starting RabbitMQ and Pulsar.");
      Endpoints endpoints = Sandbox.startDetached(directory);
      try {
        SandboxConfig.write(file, endpoints, settings);
        Config config = Config.load(file);
        FlagStore.of(config).create();
        try (PulsarAdministration pulsar = new PulsarAdministration(config.pulsar())) {
          new Namespaces(config, pulsar).prepareAll();
        }
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
      } catch (RuntimeException | InterruptedException e) {
        Sandbox.stop(directory);
        throw e;
      }
      print(
          endpoints,
          () ->
              "RabbitMQ       %s%nPulsar         %s%nConfiguration  %s"
                  .formatted(
                      Addresses.withoutCredentials(URI.create(endpoints.amqp())),
                      endpoints.pulsar(),
                      file));
      return Exit.DONE;
    }
  }

  @Command(
      name = "stop",
      description = "Stop the brokers of a sandbox.",
      footer = "%nExample: hopover sandbox stop --dir sandbox-1")
  static final class Stop extends Subcommand {
    @Option(
        names = "--dir",
        required = true,
        paramLabel = "DIR",
        description = "As given to start.")
    Path directory = Path.of("");

    @Override
    public Integer call() {
      boolean stopped = Sandbox.stop(directory);
      print(
          Map.of("stopped", stopped),
          () -> stopped ? "Stopped." : "No sandbox was running in " + directory + ".");
      return Exit.DONE;
    }
  }
}
